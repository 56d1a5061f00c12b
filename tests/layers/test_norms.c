/* Whitening, on data whose covariance is known, and above all on data whose covariance is singular. */
#include "support/lab.h"
#include "support/specs.h"

/* The running statistics are then those of the last batch. */
#define BATCH_NORM "{type: batch_norm, momentum: 1}"

static const struct {
    const char *name, *layer;
    float complex direction;
    double amplitude;
} lines[] = {
    {.name = "batch_norm, diagonal", .layer = BATCH_NORM, .direction = 1 + I, .amplitude = 8e6},
    {.name = "batch_norm, diagonal and smaller", .layer = BATCH_NORM, .direction = 1 + I, .amplitude = 3e4},
    {.name = "batch_norm, oblique", .layer = BATCH_NORM, .direction = 0.6f - 0.8f * I, .amplitude = 8e6},
    {.name = "layer_norm, diagonal", .layer = "layer_norm", .direction = 1 + I, .amplitude = 8e6},
    {.name = "layer_norm, oblique and larger", .layer = "layer_norm", .direction = 0.28f + I, .amplitude = 2e9},
    {.name = "group_norm", .layer = "{type: group_norm, num_groups: 1}", .direction = 1 - I, .amplitude = 8e6},
};

/* One direction gets a variance of 1 and the other has none, and the weight starts at I / sqrt 2. Evaluation takes the
 * batch's statistics from the running ones, which are floats. */
TEST_NAMED_CASES(data_on_one_line_is_whitened_at_any_scale, lines)
{
    float complex x[8 * 64];
    for (int k = 0; k < CV_COUNT(x); k++)
        x[k] = (float)rint(given.amplitude * sin(0.37 * k)) * given.direction;
    write_array("x.npy", "<c8", "(8, 1, 64)", x);
    write_spec("train: &all {x: x.npy}, val: *all", given.layer,
               "loss: {type: mse, target: 0}\n"
               "optimizer: {type: sgd, lr: 0}");

    run("fit spec.yaml --out a");

    assert_near(logged("a", 1, "train_loss"), 0.5, 0.01);
    assert_near(logged("a", 1, "val_loss"), 0.5, 0.01);
}

/* In the next two, y is the right output: the whitened value times the starting weight. Two samples +-v have a variance
 * of 2 v^2, so whiten to +-1 / sqrt 2, less a little for eps. */
#define STARTING_WEIGHT 0.70710678f
#define WHITENED_ONE 0.707105f

TEST(whitening_is_exact_on_constant_and_real_channels)
{
    const float real = WHITENED_ONE * STARTING_WEIGHT;
    write_complexes("x.npy", "(2, 2)", 2 + 3 * I, 1, 2 + 3 * I, -1);
    write_complexes("y.npy", "(2, 2)", 0, real, 0, -real);
    write_regression("batch_norm", "");

    run("fit spec.yaml --out a");

    ck_assert_double_lt(logged("a", 1, "train_loss"), 1e-12);
}

TEST(whitening_copes_with_a_large_collinear_channel_beside_them)
{
    const float real = WHITENED_ONE * STARTING_WEIGHT;
    const float complex diagonal = (0.5f + 0.5f * I) * STARTING_WEIGHT;
    write_complexes("x.npy", "(2, 3)", 2 + 3 * I, 1, 1000 + 1000 * I, 2 + 3 * I, -1, -1000 - 1000 * I);
    write_complexes("y.npy", "(2, 3)", 0, real, diagonal, 0, -real, -diagonal);
    write_regression("batch_norm", "");

    run("fit spec.yaml --out a --ranks 2");

    /* None of the six elements is off by 0.02. */
    ck_assert_double_lt(logged("a", 1, "train_loss"), 0.02 * 0.02 / 6);
}

TEST(one_value_in_a_batch_whitens_to_zero)
{
    write_complexes("x.npy", "(5, 1)", 1, 2, 3, 4, 7 + I);
    write_reals("y.npy", "(5, 1)", 0, 0, 0, 0, 0);
    write_regression(BATCH_NORM, "optimizer: {type: sgd, lr: 0}");

    run("fit spec.yaml --out a data.batch_size=4");

    assert_near(logged("a", 1, "train_loss"), 0.5 * 3 / 5, 1e-5); /* all from the first batch */
    assert_near(stored("a", "0.running_mean", 0), 7 + I, 0);
    assert_near(stored("a", "0.running_var", 0), 0, 0);
}

/* The samples are 1, 2 and 6. Real ones are whitened by their variance over n, so have a power of 1. For complex ones
 * it is over n - 1, and the weight halves the power. */
static const struct {
    const char *name, *type;
    float x[6];
    double loss;
} three_samples[] = {
    {.name = "real", .type = "<f4", .x = {1, 2, 6}, .loss = 1},
    {.name = "complex", .type = "<c8", .x = {1, 0, 2, 0, 6, 0}, .loss = 1.0 / 3},
};

TEST_NAMED_CASES(batch_norm_sees_the_global_batch, three_samples)
{
    write_array("x.npy", given.type, "(3, 1)", given.x);
    write_reals("y.npy", "(3, 1)", 0, 0, 0);
    write_regression(BATCH_NORM, "");

    run("fit spec.yaml --out one");
    run("fit spec.yaml --out two --ranks 2");
    run("fit spec.yaml --out four --ranks 4");

    assert_near(stored("one", "0.running_mean", 0), 3, 0);
    assert_near(stored("one", "0.running_var", 0), 7, 0);
    assert_near(logged("one", 1, "train_loss"), given.loss, 1e-5);
    assert_same_run("one", "two");
    assert_same_run("one", "four");
}
