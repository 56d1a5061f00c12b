/* Samples that differ in shape, and figures for each group or sample. */
#include "engine/variants.h"
#include "support/lab.h"
#include "support/specs.h"

#define SMALL_NETWORK "{type: conv1d, out_channels: 1, kernel_size: 3, padding: 1}, batch_norm, {type: dropout, p: 0.1}"

/* Five samples of one shape, in two files, and two of another. */
static void write_volumes(const char *rest)
{
    write_drawn("v0.npy", "<c8", "(3, 1, 9)");
    write_drawn("v1.npy", "<c8", "(2, 1, 6)");
    write_drawn("v2.npy", "<c8", "(2, 1, 9)");
    write_spec("train: {x: v*.npy, y: input}, val: {x: v1.npy, y: input}, mixed_shapes: true, batch_size: 3",
               SMALL_NETWORK, rest);
}

TEST(without_the_key_the_error_names_it)
{
    write_volumes("loss: mse");

    const char *message = refusal("fit spec.yaml data.mixed_shapes=false");

    assert_contains(message, "`data.mixed_shapes: true`");
    assert_contains(message, "for k-space changes the size of the pixels");
}

static const struct {
    const char *name, *rest;
} trainings[] = {
    {.name = "one loss", .rest = "loss: mse\ntrainer: {max_epochs: 3}"},
    {.name = "two losses, accumulated",
     .rest = "loss: [mse, l1]\ntrainer: {max_epochs: 3, accumulate_grad_batches: 2}"},
};

TEST_NAMED_CASES(mixed_shapes_keep_the_promise, trainings)
{
    write_volumes(given.rest);

    run("fit spec.yaml --out whole --ranks 1");
    run("fit spec.yaml --out cut --ranks 3 trainer.max_steps=4");
    run("fit spec.yaml --out cut --ranks 2 --resume");

    assert_same_run("whole", "cut");
    assert_near(logged("whole", 3, "train_samples"), 7, 0);
}

TEST(a_batch_runs_when_it_is_full_and_the_rest_at_the_end)
{
    write_volumes("loss: mse");

    run("fit spec.yaml --out all");
    run("fit spec.yaml --out full data.drop_last=true");

    assert_near(logged("all", 1, "step"), 3, 0);
    assert_near(logged("full", 1, "train_samples"), 3, 0);
}

/* Each sample counts from 0, so its last value is one less than its length. */
TEST(more_shapes_than_are_kept_are_all_scored)
{
    enum { SHAPES = CV_MAX_VARIANTS + 3 };
    for (int k = 0; k < SHAPES; k++)
        write_counting(text_of("u%d.npy", k), text_of("(2, %d)", k + 1), 0);
    write_spec("train: {x: u*.npy, y: input}, mixed_shapes: true, batch_size: 1", LEARNS_NOTHING,
               "loss: mse\nmetrics: ['spread = input[-1] - input[0]']\noptimizer: {type: sgd, lr: 0}");

    run("fit spec.yaml --out a trainer.max_epochs=2");

    assert_near(logged("a", 2, "train_samples"), 2 * SHAPES, 0);
    assert_near(logged("a", 2, "train_spread"), (SHAPES - 1) / 2.0, 1e-4);
}

TEST(a_shape_that_the_model_cannot_take_is_refused)
{
    write_volumes("loss: mse");

    const char *message = refusal("fit spec.yaml 'model.layers=[{type: linear, out_features: 9}]'");

    assert_contains(message, "(1, 6)");
}

TEST(predict_takes_files_of_any_shape_whose_outputs_are_alike)
{
    write_counting("x0.npy", "(2, 3)", 0);
    write_counting("x1.npy", "(1, 2)", 10);
    write_counting("x2.npy", "(1, 3)", 20);
    write_spec("train: {x: x*.npy}, mixed_shapes: true", "'sum(input, dims=[0], keepdim=true)'",
               "loss: {type: mse, target: 0}");

    run("predict spec.yaml --input 'x*.npy' --output sums.npy");

    ck_assert_str_eq(converted("sums.npy"), "(4, 1) 3 12 21 63");
}

/* The output is 1 more than the target. The first file has two samples, whose peaks are 2 and 4, and the second has one
 * whose peak is 12. */
static const struct {
    const char *name;
    double psnr;
} averages[] = {
    {.name = "split", .psnr = 21.583625},                           /* 20 log10(12) */
    {.name = "group", .psnr = (12.041200 + 21.583625) / 2},         /* and 20 log10(4) */
    {.name = "sample", .psnr = (6.0206 + 12.0412 + 21.583625) / 3}, /* and 20 log10(2) */
};

TEST_NAMED_CASES(a_metric_can_be_the_mean_over_groups_or_samples, averages)
{
    write_counting("v0.npy", "(2, 2)", 1);
    write_counting("v1.npy", "(1, 3)", 10);

    write_spec("train: {x: v*.npy, y: input, group: file}, mixed_shapes: true", "input + 1",
               text_of("loss: mse\nmetrics: [{type: psnr, per: %s}]", given.name));

    assert_near(evaluated("psnr", "--ranks 2"), given.psnr, 1e-4);
}
