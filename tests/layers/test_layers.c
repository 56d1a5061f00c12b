/* What layers compute, against values worked out by hand, and what they refuse. */
#include "support/lab.h"
#include "support/specs.h"

/* The input has the shape (1, 4), and holds 1, -2, 3i, 4 + 4i. A shape here includes the batch of one. */
static const struct {
    const char *name, *layers, *shape;
    float complex want[8];
} formulas[] = {
    {.name = "max_pool1d",
     .layers = "{type: max_pool1d, kernel_size: 2}",
     .shape = "(1, 1, 2)",
     .want = {-2, 4 + 4 * I}},
    {.name = "adaptive_avg_pool1d",
     .layers = "{type: adaptive_avg_pool1d, output_size: 3}",
     .shape = "(1, 1, 3)",
     .want = {-0.5f, -1 + 1.5f * I, 2 + 3.5f * I}},
    {.name = "linear upsample",
     .layers = "real, {type: upsample, scale_factor: 2, mode: linear}",
     .shape = "(1, 1, 8)",
     .want = {1, 0.25f, -1.25f, -1.5f, -0.5f, 1, 3, 4}},
    {.name = "nearest upsample",
     .layers = "{type: upsample, scale_factor: 1.5}",
     .shape = "(1, 1, 6)",
     .want = {1, 1, -2, 3 * I, 3 * I, 4 + 4 * I}},
    {.name = "narrow and fftshift",
     .layers = "{type: narrow, dim: 1, start: -3, length: 3}, fftshift",
     .shape = "(1, 1, 3)",
     .want = {4 + 4 * I, -2, 3 * I}},
    {.name = "center_crop and ifftshift",
     .layers = "{type: center_crop, size: 3}, ifftshift",
     .shape = "(1, 1, 3)",
     .want = {-2, 3 * I, 1}},
    {.name = "pad that also cuts", .layers = "{type: pad, padding: [1, -2]}", .shape = "(1, 1, 3)", .want = {0, 1, -2}},
    {.name = "reshape and permute",
     .layers = "{type: reshape, shape: [2, 2]}, {type: permute, dims: [1, 0]}",
     .shape = "(1, 2, 2)",
     .want = {1, 3 * I, -2, 4 + 4 * I}},
    {.name = "conj and div",
     .layers = "{type: conj, name: c}, {type: div, from: [input, c]}",
     .shape = "(1, 1, 4)",
     .want = {1, 1, -1, I}},
    {.name = "concat of real and complex",
     .layers = "{type: real, name: r}, {type: concat, from: [r, input], dim: 1}",
     .shape = "(1, 1, 8)",
     .want = {1, -2, 0, 4, 1, -2, 3 * I, 4 + 4 * I}},
    {.name = "zrelu", .layers = "zrelu", .shape = "(1, 1, 4)", .want = {0, 0, 0, 4 + 4 * I}},
    {.name = "zleaky_relu", .layers = "zleaky_relu", .shape = "(1, 1, 4)", .want = {0.2f, -0.4f, 0.6f * I, 4 + 4 * I}},
    {.name = "prelu", .layers = "conj, prelu", .shape = "(1, 1, 4)", .want = {1, -0.5f, -0.75f * I, 4 - I}},
    {.name = "to_real, to_complex and sum",
     .layers = "to_real, to_complex, {type: sum, dims: [1]}",
     .shape = "(1, 1)",
     .want = {3 + 7 * I}},
    {.name = "conv_transpose1d",
     .layers = "{type: conv_transpose1d, out_channels: 1, kernel_size: 3, stride: 2, padding: same, init: ones}",
     .shape = "(1, 1, 8)",
     .want = {1, -1, -2, -2 + 3 * I, 3 * I, 4 + 7 * I, 4 + 4 * I, 4 + 4 * I}},
    {.name = "conv_transpose1d that joins frames",
     .layers = "{type: conv_transpose1d, out_channels: 1, kernel_size: 8, stride: 4, padding: 6, init: ones}",
     .shape = "(1, 1, 8)",
     .want = {-1, -1, -2 + 3 * I, -2 + 3 * I, -2 + 3 * I, -2 + 3 * I, 4 + 7 * I, 4 + 7 * I}},
    {.name = "spectral_conv1d of one mode is the mean",
     .layers = "{type: spectral_conv1d, out_channels: 1, modes: 1, init: ones}, "
               "{type: narrow, dim: 1, start: 1, length: 1}",
     .shape = "(1, 1)",
     .want = {0.75f + 1.75f * I}},
    {.name = "layer_norm",
     .layers = "{type: reshape, shape: [2, 2]}, real, {type: layer_norm, eps: 1e-12}",
     .shape = "(1, 2, 2)",
     .want = {1, -1, -1, 1}},
    {.name = "normalize by the sample",
     .layers = "{type: center_crop, size: 1}, {type: normalize, std: sample}",
     .shape = "(1, 1)",
     .want = {-1}},
    {.name = "dropout and noise do nothing in evaluation",
     .layers = "{type: dropout, p: 0.9}, {type: noise, snr_db: 0}",
     .shape = "(1, 1, 4)",
     .want = {1, -2, 3 * I, 4 + 4 * I}},
};

TEST_NAMED_CASES(layers_give_the_values_of_their_formulas, formulas)
{
    write_complexes("x.npy", "(1, 1, 4)", 1, -2, 3 * I, 4 + 4 * I);
    write_array("y.npy", "<c8", given.shape, given.want);
    write_spec("train: {x: x.npy, y: y.npy}", given.layers, "loss: l1");

    assert_near(evaluated("loss", ""), 0, 1e-6);
}

/* At time 0, y is x, which 48 modes hold and 3 do not. Up to 48 go by a matrix, and more by an FFT. */
TEST(a_spectral_layer_is_the_same_by_matrix_and_by_fft)
{
    write_spec("train: {type: synthetic, task: schrodinger, samples: 2, shape: [1, 64], time: 0}",
               "{type: spectral_conv1d, out_channels: 1, modes: 48, init: ones}", "loss: l1");

    assert_near(evaluated("loss", ""), 0, 2e-6);
    assert_near(evaluated("loss", "model.layers.0.modes=49"), 0, 2e-6);
    ck_assert_double_gt(evaluated("loss", "model.layers.0.modes=3"), 0.1);
}

/* -4i and 4 have the same modulus, and the first of them is picked. */
TEST(max_pooling_picks_by_modulus_and_gives_only_the_pick_a_gradient)
{
    const float complex want[] = {0, 4 * I, 0, 0, 0};
    write_complexes("x.npy", "(1, 1, 5)", 3, -4 * I, 2 + 2 * I, 1, 4);
    write_spec("train: {x: x.npy}",
               "{type: parameter, shape: [1, 5], init: zeros, name: p}, "
               "{type: add, from: [input, p]}, "
               "{type: max_pool1d, kernel_size: 5}",
               "loss: {type: mse, target: 0}\n"
               "optimizer: {type: sgd, lr: 0.5}");

    run("fit spec.yaml --out a");

    for (int k = 0; k < CV_COUNT(want); k++)
        assert_near(stored("a", "p.weight", k), want[k], 0);
}

/* Functions that have no derivative at 0 */

static const struct {
    const char *name, *layers;
} singular_at_zero[] = {
    {.name = "angle", .layers = "angle"},
    {.name = "sqrt", .layers = "real, sqrt"},
    {.name = "log1p_amplitude", .layers = "log1p_amplitude"},
};

TEST_NAMED_CASES(angle_root_and_logarithm_are_0_at_0_and_leave_the_weight_alone, singular_at_zero)
{
    write_complexes("x.npy", "(1, 1)", 0);
    write_spec("train: {x: x.npy}", text_of("{type: parameter, shape: 1, init: zeros}, %s", given.layers),
               "loss: {type: mse, target: 1}");

    run("fit spec.yaml --out a");

    assert_near(logged("a", 1, "train_loss"), 1, 0);
    assert_near(stored("a", "0.weight", 0), 0, 0);
}

/* With x = 0 and y = 1, the loss is 1 for as long as the output is 0. A gradient that is not finite ends the run. */
static void write_zeros_and_ones(void)
{
    write_complexes("x.npy", "(2, 1)", 0, 0);
    write_reals("y.npy", "(2, 1)", 1, 1);
}

static const struct {
    const char *name;
} kinked_at_zero[] = {{.name = "abs"}, {.name = "cardioid"}};

TEST_NAMED_CASES(zero_passes_through_an_activation_with_a_finite_gradient, kinked_at_zero)
{
    write_zeros_and_ones();
    write_regression(text_of("{type: linear, out_features: 1, bias: false}, %s", given.name), "");

    run("fit spec.yaml --out a trainer.max_epochs=2");

    assert_near(logged("a", 2, "train_loss"), 1, 0);
}

static const struct {
    const char *name;
    float b;
} modrelu_offsets[] = {
    {.name = "b below 0", .b = -1},
    {.name = "b at 0", .b = 0},
    {.name = "b above 0", .b = 1},
};

TEST_NAMED_CASES(zero_passes_through_modrelu_with_a_finite_gradient, modrelu_offsets)
{
    write_zeros_and_ones();
    write_regression("modrelu", "");
    write_weight("w.safetensors", "0.b", "F32", (cv_shape){0}, &given.b);

    run("fit spec.yaml --out a trainer.max_epochs=2 model.weights=w.safetensors");

    assert_near(logged("a", 2, "train_loss"), 1, 0);
}

/* Refusals. Both x and y are complex, of shape (3, 4). */

static const struct {
    const char *name, *layers, *message;
} mistakes[] = {
    {.name = "torchcvnn's CELU", .layers = "CELU", .message = "write elu"},
    {.name = "torchcvnn's RMSNorm", .layers = "RMSNorm", .message = "torchcvnn"},
    {.name = "torchcvnn's LogAmplitude", .layers = "LogAmplitude", .message = "log1p_amplitude"},
    {.name = "an augmentation in the model", .layers = "random_flip", .message = "belongs in data.augment"},
    {.name = "a real function of a complex input",
     .layers = "log10",
     .message = "spec.yaml:2:18: log10 (layer 0): needs a real input"},
    {.name = "concat of unlike shapes",
     .layers = "{type: flatten, name: f}, {type: concat, from: [input, f]}",
     .message = "the shapes (3, 4) and (12) may differ only along axis 0"},
    {.name = "heads that do not divide the features",
     .layers = "{type: attention, num_heads: 3}",
     .message = "num_heads (3) must divide the last axis of the input (3, 4)"},
    {.name = "permute that counts the batch",
     .layers = "{type: permute, dims: [0, 2, 1]}",
     .message = "the batch is not one of them"},
    {.name = "an enormous scale_factor", .layers = "{type: upsample, scale_factor: 1e30}", .message = "limit"},
    {.name = "an output unlike y",
     .layers = "{type: mean, dims: [0]}",
     .message = "the output has shape (4), so y must have (4), but it has (3, 4)"},
};

TEST_NAMED_CASES(a_mistake_names_the_layer_and_the_shapes, mistakes)
{
    write_spec("train: {type: synthetic, task: gaussian, samples: 1, shape: [3, 4], target_shape: [3, 4]}",
               given.layers, "loss: mse");

    assert_contains(refusal("inspect spec.yaml"), given.message);
}
