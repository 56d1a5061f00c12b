/* Training steps that can be worked out by hand, mostly on the model y = w x with the mean squared error. */
#include "support/lab.h"
#include "support/specs.h"

/* The gradient is 2 (w x - y) conj x = 2i. */
TEST(the_gradient_is_that_of_the_real_part_plus_i_times_the_imaginary)
{
    write_complexes("x.npy", "(1, 1)", I);
    write_reals("y.npy", "(1, 1)", 1);
    write_scaling(0, "optimizer: {type: sgd, lr: 0.5}");

    run("fit spec.yaml --out a trainer.max_epochs=2");

    assert_near(stored("a", "0.weight", 0), -I, 0);
    assert_near(logged("a", 1, "train_loss"), 1, 0);
    assert_near(logged("a", 2, "train_loss"), 0, 0);
}

static const struct {
    const char *name;
    int ranks;
} rank_counts[] = {
    {.name = "one rank", .ranks = 1},
    {.name = "two ranks", .ranks = 2},
    {.name = "three ranks", .ranks = 3},
};

TEST_NAMED_CASES(the_sum_over_ranks_keeps_the_imaginary_part, rank_counts)
{
    write_complexes("x.npy", "(4, 1)", 1, 1, 1, 1);
    write_complexes("y.npy", "(4, 1)", I, I, I, I);
    write_scaling(0, "optimizer: {type: sgd, lr: 1}");

    run("fit spec.yaml --out a --ranks %d", given.ranks);

    assert_near(stored("a", "0.weight", 0), 2 * I, 0);
}

/* With x = 1, the gradient is 2 (w - y). */
static const struct {
    const char *name, *optimizer;
    int steps;
    double complex start, y, want;
} updates[] = {
    {.name = "adam scales each part",
     .optimizer = "{type: adam, lr: 0.1}",
     .steps = 1,
     .start = 0,
     .y = -1.5f - 2 * I,
     .want = -0.1f - 0.1f * I},
    {.name = "adam by the modulus",
     .optimizer = "{type: adam, lr: 0.1, second_moment: modulus}",
     .steps = 1,
     .start = 0,
     .y = -1.5f - 2 * I,
     .want = -0.06f - 0.08f * I},
    {.name = "sgd's weight decay",
     .optimizer = "{type: sgd, lr: 0.1, weight_decay: 0.5}",
     .steps = 1,
     .start = 1 + 2 * I,
     .y = 1 + 2 * I,
     .want = 0.95f + 1.9f * I},
    {.name = "adamw's weight decay",
     .optimizer = "{type: adamw, lr: 0.1, weight_decay: 0.5}",
     .steps = 1,
     .start = 1 + 2 * I,
     .y = 1 + 2 * I,
     .want = 0.95f + 1.9f * I},
    {.name = "adam's weight decay",
     .optimizer = "{type: adam, lr: 0.1, weight_decay: 0.5}",
     .steps = 1,
     .start = 1 + 2 * I,
     .y = 1 + 2 * I,
     .want = 0.9f + 1.9f * I},
    {.name = "dampened momentum",
     .optimizer = "{type: sgd, lr: 0.1, momentum: 0.5, dampening: 0.5}",
     .steps = 2,
     .start = 1,
     .y = 0,
     .want = 0.62f},
    {.name = "Nesterov's momentum",
     .optimizer = "{type: sgd, lr: 0.1, momentum: 0.5, nesterov: true}",
     .steps = 2,
     .start = 1,
     .y = 0,
     .want = 0.44f},
    {.name = "adam with no averaging",
     .optimizer = "{type: adam, lr: 0.5, betas: [0, 0]}",
     .steps = 2,
     .start = 1,
     .y = 0,
     .want = 0},
    {.name = "amsgrad",
     .optimizer = "{type: adam, lr: 0.5, betas: [0, 0], amsgrad: true}",
     .steps = 2,
     .start = 1,
     .y = 0,
     .want = 0.25f},
    {.name = "a schedule",
     .optimizer = "{type: sgd, lr: 0.25}\nlr_scheduler: {type: step, step_size: 2, gamma: 0.5}",
     .steps = 3,
     .start = 1,
     .y = 0,
     .want = 0.1875f},
};

TEST_NAMED_CASES(optimisers_step_as_pytorchs_do, updates)
{
    write_complexes("x.npy", "(1, 1)", 1);
    write_complexes("y.npy", "(1, 1)", given.y);
    write_scaling(given.start, text_of("optimizer: %s", given.optimizer));

    run("fit spec.yaml --out a trainer.max_steps=%d", given.steps);

    assert_near(stored("a", "0.weight", 0), given.want, 1e-6);
}

/* Each rank has the gradient of one weight. Together they are (3i, 4), of norm 5. */
TEST(clipping_takes_the_norm_of_moduli_after_the_sum)
{
    write_complexes("x.npy", "(2, 2)", 1, 0, 0, 1);
    write_complexes("y.npy", "(2, 1)", -3 * I, -4);
    write_weight("w.safetensors", "0.weight", "C64", (cv_shape){2, {1, 2}}, (float complex[]){0, 0});
    write_regression("{type: linear, out_features: 1, bias: false}", "optimizer: {type: sgd, lr: 1}");

    run("fit spec.yaml --out a --ranks 2 model.weights=w.safetensors trainer.gradient_clip_val=1");

    assert_near(stored("a", "0.weight", 0), -0.6 * I, 1e-6);
    assert_near(stored("a", "0.weight", 1), -0.8, 1e-6);
}

/* The step leads to the mean of y. The mean of the two batches' means would be 3.75. */
TEST(accumulated_batches_are_divided_once)
{
    write_complexes("x.npy", "(3, 1)", 1, 1, 1);
    write_reals("y.npy", "(3, 1)", 1, 2, 6);
    write_scaling(0, "optimizer: {type: sgd, lr: 0.5}");

    run("fit spec.yaml --out a data.batch_size=2 trainer.accumulate_grad_batches=5");

    assert_near(stored("a", "0.weight", 0), 3, 1e-6);
    assert_near(logged("a", 1, "step"), 1, 0);
}

TEST(a_real_target_is_promoted)
{
    write_complexes("x.npy", "(1, 1)", 1 + 2 * I);
    write_reals("y.npy", "(1,)", 1);
    write_regression("identity", "metrics: [mse]");

    const char *json = run("eval spec.yaml --split train --json").out;

    ck_assert_str_eq(field(json, "loss"), "4.0");
    ck_assert_str_eq(field(json, "mse"), "4.0");
}

TEST(a_step_that_overflows_on_one_rank_is_named_and_not_saved)
{
    write_complexes("x.npy", "(6, 1)", 1, 1, 1, 1, 1, 3e38f);
    write_reals("y.npy", "(6, 1)", 2, 2, 2, 2, 2, 2);
    write_scaling(2, "checkpoint: {every_n_steps: 1}");

    const char *message = failure("fit spec.yaml --out a --ranks 2 data.batch_size=2 model.layers.1=abs");

    assert_contains(message, "step 3: the output of layer 0 (linear) is not finite");
    ck_assert_str_eq(summary_field("a", "status"), "failed");
    ck_assert_str_eq(summary_field("a", "steps"), "2");
    assert_near(stored("a", "0.weight", 0), 2, 0);
}

TEST(an_update_that_overflows_is_not_saved)
{
    write_complexes("x.npy", "(1, 1)", 1);
    write_reals("y.npy", "(1, 1)", 1e10f);
    write_scaling(0, "optimizer: {type: sgd, lr: 1e30}");

    const char *message = failure("fit spec.yaml --out a");

    assert_contains(message, "step 1: the update of layer 0 (linear)");
    ck_assert(!cv_file_exists("a/last.safetensors"));
}

/* Not even weight decay may touch it. */
TEST(a_layer_that_nothing_uses_is_warned_of_and_left_alone)
{
    write_complexes("x.npy", "(1, 1)", 1);
    write_reals("y.npy", "(1, 1)", 0);
    write_scaling(2, "optimizer: {type: sgd, weight_decay: 1}");

    const char *warnings = run("fit spec.yaml --out a 'model.layers.1={type: abs, from: input}'").err;

    assert_contains(warnings, "nothing uses linear (layer 0)");
    assert_near(stored("a", "0.weight", 0), 2, 0);
}

/* Only the last rank's sample gets through the relu, and gives a gradient of 2 w / 3. */
TEST(a_layer_whose_units_are_all_off_adds_zero)
{
    write_complexes("x.npy", "(3, 1)", -1, -2, 1);
    write_reals("y.npy", "(3, 1)", 0, 0, 0);
    write_scaling(3, "optimizer: {type: sgd, lr: 1}");

    run("fit spec.yaml --out a --ranks 3 model.layers.1=relu trainer.slices=3 trainer.max_epochs=1");

    assert_near(stored("a", "0.weight", 0), 1, 1e-6);
}
