/* Values that can be worked out by hand. */
#include "support/lab.h"

static void write_spec(const char *model, const char *rest)
{
    write_file("spec.yaml",
               text_of("data: {train: {x: x.npy, y: y.npy}, shuffle: false}\nmodel: {%s}\nloss: mse\n%s", model, rest));
}

static void write_model(const char *layers, const char *rest)
{
    write_spec(text_of("layers: [%s]", layers), rest);
}

/* y = w x, starting from the given w. */
static void write_scaling(float complex start, const char *rest)
{
    write_weight("w.safetensors", "0.weight", "C64", (cv_shape){2, {1, 1}}, &start);
    write_spec("weights: w.safetensors, layers: [{type: linear, out_features: 1, bias: false}]", rest);
}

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

TEST_EACH(the_sum_over_ranks_keeps_the_imaginary_part, 3)
{
    write_complexes("x.npy", "(4, 1)", 1, 1, 1, 1);
    write_complexes("y.npy", "(4, 1)", I, I, I, I);
    write_scaling(0, "optimizer: {type: sgd, lr: 1}");
    run("fit spec.yaml --out a --ranks %d", i + 1);
    assert_near(stored("a", "0.weight", 0), 2 * I, 0);
}

/* With x = 1, the gradient is 2 (w - y). */
static const struct {
    const char *optimizer;
    int steps;
    float complex start, target, want;
} updates[] = {
    {"{type: adam, lr: 0.1}", 1, 0, -1.5f - 2 * I, -0.1f - 0.1f * I},
    {"{type: adam, lr: 0.1, second_moment: modulus}", 1, 0, -1.5f - 2 * I, -0.06f - 0.08f * I},
    {"{type: sgd, lr: 0.1, weight_decay: 0.5}", 1, 1 + 2 * I, 1 + 2 * I, 0.95f + 1.9f * I},
    {"{type: adamw, lr: 0.1, weight_decay: 0.5}", 1, 1 + 2 * I, 1 + 2 * I, 0.95f + 1.9f * I},
    {"{type: adam, lr: 0.1, weight_decay: 0.5}", 1, 1 + 2 * I, 1 + 2 * I, 0.9f + 1.9f * I},
    {"{type: sgd, lr: 0.1, momentum: 0.5, dampening: 0.5}", 2, 1, 0, 0.62f},
    {"{type: sgd, lr: 0.1, momentum: 0.5, nesterov: true}", 2, 1, 0, 0.44f},
    {"{type: adam, lr: 0.5, betas: [0, 0]}", 2, 1, 0, 0},
    {"{type: adam, lr: 0.5, betas: [0, 0], amsgrad: true}", 2, 1, 0, 0.25f},
    {"{type: sgd, lr: 0.25}\nlr_scheduler: {type: step, step_size: 2, gamma: 0.5}", 3, 1, 0, 0.1875f},
};

TEST_EACH(optimisers_step_as_pytorchs_do, CV_COUNT(updates))
{
    write_complexes("x.npy", "(1, 1)", 1);
    write_complexes("y.npy", "(1, 1)", updates[i].target);
    write_scaling(updates[i].start, text_of("optimizer: %s", updates[i].optimizer));
    run("fit spec.yaml --out a trainer.max_steps=%d", updates[i].steps);
    assert_near(stored("a", "0.weight", 0), updates[i].want, 1e-6);
}

TEST(clipping_takes_the_norm_of_moduli_after_the_sum)
{
    write_complexes("x.npy", "(2, 2)", 1, 0, 0, 1);
    write_complexes("y.npy", "(2, 1)", -3 * I, -4);
    write_weight("w.safetensors", "0.weight", "C64", (cv_shape){2, {1, 2}}, (float[4]){0});
    write_model("{type: linear, out_features: 1, bias: false}", "optimizer: {type: sgd, lr: 1}");
    run("fit spec.yaml --out a --ranks 2 model.weights=w.safetensors trainer.gradient_clip_val=1");
    assert_near(stored("a", "0.weight", 0), -0.6 * I, 1e-6);
    assert_near(stored("a", "0.weight", 1), -0.8, 1e-6);
}

TEST(accumulated_batches_are_divided_once)
{
    write_complexes("x.npy", "(3, 1)", 1, 1, 1);
    write_reals("y.npy", "(3, 1)", 1, 2, 6);
    write_scaling(0, "optimizer: {type: sgd, lr: 0.5}");
    run("fit spec.yaml --out a data.batch_size=2 trainer.accumulate_grad_batches=5");
    assert_near(stored("a", "0.weight", 0), 3, 1e-6);
    assert_near(logged("a", 1, "step"), 1, 0);
}

TEST_EACH(zero_passes_through_activations_with_a_finite_gradient, 5)
{
    write_complexes("x.npy", "(2, 1)", 0, 0);
    write_reals("y.npy", "(2, 1)", 1, 1);
    write_model(text_of("{type: linear, out_features: 1, bias: false}, %s", i == 0   ? "abs"
                                                                            : i == 1 ? "cardioid"
                                                                                     : "modrelu"),
                "");
    const char *start_from = "";
    if (i >= 2) {
        write_model("modrelu", "");
        write_weight("w.safetensors", "0.b", "F32", (cv_shape){0}, &(float){(float)i - 3});
        start_from = "model.weights=w.safetensors";
    }
    run("fit spec.yaml --out a trainer.max_epochs=2 %s", start_from);
    assert_near(logged("a", 2, "train_loss"), 1, 0);
}

static const struct {
    const char *layer;
    float complex direction;
    double amplitude;
} lines[] = {
    {"batch_norm", 1 + I, 8e6},
    {"layer_norm", 1 + I, 8e6},
    {"{type: group_norm, num_groups: 1}", 1 - I, 8e6},
    {"batch_norm", 0.6f - 0.8f * I, 8e6},
    {"layer_norm", 0.28f + I, 2e9},
    {"batch_norm", 1 + I, 3e4},
};

/* One direction gets a variance of 1 and the other has none, and the weight starts at I / sqrt 2. Evaluation takes the
 * batch's statistics from the running ones, which are floats. */
TEST_EACH(data_on_one_line_is_whitened_at_any_scale, CV_COUNT(lines))
{
    float complex x[512];
    for (int k = 0; k < CV_COUNT(x); k++)
        x[k] = (float)rint(lines[i].amplitude * sin(0.37 * k)) * lines[i].direction;
    write_npy("x.npy", "<c8", "(8, 1, 64)", x, sizeof x);
    write_file("spec.yaml",
               text_of("{data: {train: &all {x: x.npy}, val: *all}, model: {layers: [%s]}, "
                       "loss: {type: mse, target: 0}, optimizer: {type: sgd, lr: 0}}",
                       cv_equal(lines[i].layer, "batch_norm") ? "{type: batch_norm, momentum: 1}" : lines[i].layer));

    run("fit spec.yaml --out a");

    assert_near(logged("a", 1, "train_loss"), 0.5, 0.01);
    assert_near(logged("a", 1, "val_loss"), 0.5, 0.01);
}

/* The loss is the distance from the right output, which is the whitened value times the starting 1 / sqrt 2. */
TEST(whitening_copes_with_constant_real_and_collinear_channels)
{
    const float real = 0.707105f * 0.70710678f;
    const float complex both = (0.5f + 0.5f * I) * 0.70710678f;
    write_complexes("x.npy", "(2, 3)", 2 + 3 * I, 1, 1000 + 1000 * I, 2 + 3 * I, -1, -1000 - 1000 * I);
    write_complexes("y.npy", "(2, 3)", 0, real, both, 0, -real, -both);
    write_model("batch_norm", "");
    run("fit spec.yaml --out a --ranks 2");
    ck_assert_double_lt(logged("a", 1, "train_loss"), 0.02 * 0.02 / 6);
    write_complexes("x.npy", "(2, 2)", 2 + 3 * I, 1, 2 + 3 * I, -1);
    write_complexes("y.npy", "(2, 2)", 0, real, 0, -real);
    run("fit spec.yaml --out b");
    ck_assert_double_lt(logged("b", 1, "train_loss"), 1e-12);
}

TEST(one_value_in_a_batch_whitens_to_zero)
{
    write_complexes("x.npy", "(5, 1)", 1, 2, 3, 4, 7 + I);
    write_reals("y.npy", "(5, 1)", 0, 0, 0, 0, 0);
    write_model("{type: batch_norm, momentum: 1}", "optimizer: {type: sgd, lr: 0}");
    run("fit spec.yaml --out a data.batch_size=4");
    assert_near(logged("a", 1, "train_loss"), 0.5 * 3 / 5, 1e-5); /* all from the first batch */
    assert_near(stored("a", "0.running_mean", 0), 7 + I, 0);
    assert_near(stored("a", "0.running_var", 0), 0, 0);
}

TEST_EACH(batch_norm_sees_the_global_batch, 2)
{
    write_npy("x.npy", i ? "<c8" : "<f4", "(3, 1)", i ? (float[]){1, 0, 2, 0, 6, 0} : (float[]){1, 2, 6}, i ? 24 : 12);
    write_reals("y.npy", "(3, 1)", 0, 0, 0);
    write_model("{type: batch_norm, momentum: 1}", "");
    run("fit spec.yaml --out 1");
    assert_near(stored("1", "0.running_mean", 0), 3, 0);
    assert_near(stored("1", "0.running_var", 0), 7, 0);
    assert_near(logged("1", 1, "train_loss"), i ? 1.0 / 3 : 1, 1e-5);
    for (int ranks = 2; ranks <= 4; ranks += 2) {
        run("fit spec.yaml --out %d --ranks %d", ranks, ranks);
        assert_same_run("1", text_of("%d", ranks));
    }
}

TEST(a_real_target_is_promoted)
{
    write_complexes("x.npy", "(1, 1)", 1 + 2 * I);
    write_reals("y.npy", "(1,)", 1);
    write_model("identity", "metrics: [mse]");
    const char *json = run("eval spec.yaml --split train --json").out;
    ck_assert_str_eq(field(json, "loss"), "4.0");
    ck_assert_str_eq(field(json, "mse"), "4.0");
}

TEST(a_step_that_overflows_on_one_rank_is_named_and_not_saved)
{
    write_complexes("x.npy", "(6, 1)", 1, 1, 1, 1, 1, 3e38f);
    write_reals("y.npy", "(6, 1)", 2, 2, 2, 2, 2, 2);
    write_scaling(2, "checkpoint: {every_n_steps: 1}");
    const char *message = expect(1, "fit spec.yaml --out a --ranks 2 data.batch_size=2 model.layers.1=abs").err;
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
    assert_contains(expect(1, "fit spec.yaml --out a").err, "step 1: the update of layer 0 (linear)");
    ck_assert(!cv_file_exists("a/last.safetensors"));
}

TEST(a_layer_that_nothing_uses_is_warned_of_and_left_alone)
{
    write_complexes("x.npy", "(1, 1)", 1);
    write_reals("y.npy", "(1, 1)", 0);
    write_scaling(2, "optimizer: {type: sgd, weight_decay: 1}");
    assert_contains(run("fit spec.yaml --out a 'model.layers.1={type: abs, from: input}'").err,
                    "nothing uses linear (layer 0)");
    assert_near(stored("a", "0.weight", 0), 2, 0);
}

TEST(a_layer_whose_units_are_all_off_adds_zero)
{
    write_complexes("x.npy", "(3, 1)", -1, -2, 1);
    write_reals("y.npy", "(3, 1)", 0, 0, 0);
    write_scaling(3, "optimizer: {type: sgd, lr: 1}");
    run("fit spec.yaml --out a --ranks 3 model.layers.1=relu trainer.slices=3 trainer.max_epochs=1");
    assert_near(stored("a", "0.weight", 0), 1, 1e-6);
}

TEST(weights_start_uniform_within_the_fan_in_bound)
{
    write_classifier();
    run("fit spec.yaml --out a optimizer.lr=0");
    double squares = 0, bound = 1 / sqrt(144);
    for (int k = 0; k < 432; k++) {
        double complex w = stored("a", "4.weight", k);
        ck_assert(fabs(creal(w)) <= bound && fabs(cimag(w)) <= bound);
        squares += creal(w * conj(w)) / 432;
    }
    assert_near(squares, 2 * bound * bound / 3, 0.1 * squares);
    assert_near(stored("a", "1.weight", 3), sqrt(0.5), 1e-7);
    assert_near(stored("a", "1.weight", 1), 0, 0);
}
