/* Layers, augmentations and starting values, against what can be worked out by hand. */
#include "support/lab.h"

static void write_spec(const char *data, const char *layers, const char *rest)
{
    write_file("spec.yaml", text_of("data: {shuffle: false, %s}\nmodel: {layers: [%s]}\n%s\n", data, layers, rest));
}

/* On x = (1, 4): 1, -2, 3i, 4 + 4i. */
static const struct {
    const char *layers, *shape;
    float complex want[8];
} values[] = {
    {"{type: max_pool1d, kernel_size: 2}", "1, 2", {-2, 4 + 4 * I}},
    {"{type: adaptive_avg_pool1d, output_size: 3}", "1, 3", {-0.5f, -1 + 1.5f * I, 2 + 3.5f * I}},
    {"real, {type: upsample, scale_factor: 2, mode: linear}", "1, 8", {1, 0.25f, -1.25f, -1.5f, -0.5f, 1, 3, 4}},
    {"{type: upsample, scale_factor: 1.5}", "1, 6", {1, 1, -2, 3 * I, 3 * I, 4 + 4 * I}},
    {"{type: narrow, dim: 1, start: -3, length: 3}, fftshift", "1, 3", {4 + 4 * I, -2, 3 * I}},
    {"{type: center_crop, size: 3}, ifftshift", "1, 3", {-2, 3 * I, 1}},
    {"{type: pad, padding: [1, -2]}", "1, 3", {0, 1, -2}},
    {"{type: reshape, shape: [2, 2]}, {type: permute, dims: [1, 0]}", "2, 2", {1, 3 * I, -2, 4 + 4 * I}},
    {"{type: conj, name: c}, {type: div, from: [input, c]}", "1, 4", {1, 1, -1, I}},
    {"{type: real, name: r}, {type: concat, from: [r, input], dim: 1}", "1, 8", {1, -2, 0, 4, 1, -2, 3 * I, 4 + 4 * I}},
    {"zrelu", "1, 4", {0, 0, 0, 4 + 4 * I}},
    {"zleaky_relu", "1, 4", {0.2f, -0.4f, 0.6f * I, 4 + 4 * I}},
    {"conj, prelu", "1, 4", {1, -0.5f, -0.75f * I, 4 - I}},
    {"to_real, to_complex, {type: sum, dims: [1]}", "1", {3 + 7 * I}},
    {"{type: conv_transpose1d, out_channels: 1, kernel_size: 3, stride: 2, padding: same, init: ones}",
     "1, 8",
     {1, -1, -2, -2 + 3 * I, 3 * I, 4 + 7 * I, 4 + 4 * I, 4 + 4 * I}},
    {"{type: spectral_conv1d, out_channels: 1, modes: 1, init: ones}, {type: narrow, dim: 1, start: 1, length: 1}",
     "1",
     {0.75f + 1.75f * I}},
    {"{type: reshape, shape: [2, 2]}, real, {type: layer_norm, eps: 1e-12}", "2, 2", {1, -1, -1, 1}},
    {"{type: center_crop, size: 1}, {type: normalize, std: sample}", "1", {-1}},
    {"{type: dropout, p: 0.9}, {type: noise, snr_db: 0}", "1, 4", {1, -2, 3 * I, 4 + 4 * I}},
};

TEST_EACH(layers_give_the_values_of_their_formulas, CV_COUNT(values))
{
    size_t count = 1;
    for (char *rest = (char *)text_of("%s", values[i].shape); rest;)
        count *= (size_t)number_of(strsep(&rest, ","));
    write_complexes("x.npy", "(1, 1, 4)", 1, -2, 3 * I, 4 + 4 * I);
    write_npy("y.npy", "<c8", text_of("(1, %s)", values[i].shape), values[i].want, count * sizeof(float complex));
    write_spec("train: {x: x.npy, y: y.npy}", values[i].layers, "loss: l1");
    assert_near(evaluated("loss", ""), 0, 1e-6);
}

TEST(a_spectral_layer_is_the_same_by_matrix_and_by_fft)
{
    write_spec("train: {type: synthetic, task: schrodinger, samples: 2, shape: [1, 64], time: 0}",
               "{type: spectral_conv1d, out_channels: 1, modes: 48, init: ones}", "loss: l1");
    assert_near(evaluated("loss", ""), 0, 2e-6);
    assert_near(evaluated("loss", "model.layers.0.modes=49"), 0, 2e-6);
    ck_assert_double_gt(evaluated("loss", "model.layers.0.modes=3"), 0.1);
}

TEST(max_pooling_picks_by_modulus_and_gives_only_the_pick_a_gradient)
{
    write_complexes("x.npy", "(1, 1, 5)", 3, -4 * I, 2 + 2 * I, 1, 4);
    write_spec("train: {x: x.npy}",
               "{type: parameter, shape: [1, 5], init: zeros, name: p}, {type: add, from: [input, p]}, {type: "
               "max_pool1d, kernel_size: 5}",
               "loss: {type: mse, target: 0}\noptimizer: {type: sgd, lr: 0.5}");
    run("fit spec.yaml --out a");
    for (int k = 0; k < 5; k++)
        assert_near(stored("a", "p.weight", k), k == 1 ? 4 * I : 0, 0);
}

TEST_EACH(angle_root_and_logarithm_are_0_at_0_and_leave_the_weight_alone, 3)
{
    static const char *const layers[] = {"angle", "real, sqrt", "log1p_amplitude"};
    write_complexes("x.npy", "(1, 1)", 0);
    write_spec("train: {x: x.npy}", text_of("{type: parameter, shape: 1, init: zeros}, %s", layers[i]),
               "loss: {type: mse, target: 1}");
    run("fit spec.yaml --out a");
    assert_near(logged("a", 1, "train_loss"), 1, 0);
    assert_near(stored("a", "0.weight", 0), 0, 0);
}

/* The loss is the mean of |2 w keep|^2, so a step moves just the kept ones, and both their parts alike. */
TEST(dropout_has_one_mask_for_both_parts)
{
    int kept = 0;
    write_complexes("x.npy", "(1, 1)", 1 + I);
    write_spec("train: {x: x.npy}",
               "{type: parameter, shape: 200, init: zeros, name: p}, {type: add, from: [input, p]}, dropout",
               "loss: {type: mse, target: 0}\noptimizer: {type: sgd, lr: 25}");
    run("fit spec.yaml --out a");
    for (int k = 0; k < 200; k++) {
        double complex moved = stored("a", "p.weight", k);
        kept += moved != 0;
        assert_near(moved, moved == 0 ? 0 : -1 - I, 1e-6);
    }
    assert_near(kept, 100, 25);
    assert_near(evaluated("loss", ""), 2, 0);
}

TEST_EACH(draws_differ_by_sample_and_epoch_and_never_by_rank, 2)
{
    write_complexes("x.npy", "(8, 1)", 1, 1, 1, 1, 1, 1, 1, 1);
    write_spec(
        text_of("train: {x: x.npy}, augment: [random_phase], sharding: %s", i ? "by_file" : "global"),
        "{type: parameter, shape: 1, init: zeros, name: p}, {type: add, from: [input, p]}, {type: dropout, p: 0.1}",
        "loss: {type: mse, target: 1}\noptimizer: {type: sgd, lr: 1e-9}\ntrainer: {max_epochs: 2, slices: 4}");
    run("fit spec.yaml --out one --ranks 1");
    run("fit spec.yaml --out four --ranks 4 trainer.max_epochs=1");
    run("fit spec.yaml --out four --ranks 3 --resume");
    assert_same_run("one", "four");
    ck_assert_double_gt(fabs(logged("one", 1, "train_loss") - logged("one", 2, "train_loss")), 1e-3);
    run("fit spec.yaml --out first data.batch_size=1 trainer.slices=1 trainer.max_steps=1");
    ck_assert_double_gt(fabs(logged("first", 1, "train_loss") - logged("one", 1, "train_loss")), 1e-3);
}

TEST_EACH(y_and_named_inputs_follow_an_augmentation, 3)
{
    static const char *const kinds[] = {"random_phase", "random_flip, dims: [0, 1]", "random_shift, dims: [0, 1]"};
    write_shards((int[]){12}, 1);
    write_npy("x.npy", "<c8", "(4, 3, 4)",
              read_file("x0.npy", NULL) + 10 + strlen("{'descr': '<c8', 'fortran_order': False, 'shape': (12, 4), }\n"),
              384);
    write_spec(text_of("train: {x: {inputs: {a: x.npy, b: x.npy}}, y: input}, augment: [{type: %s}]", kinds[i]),
               i ? "{type: identity, from: b}" : "identity", "loss: mse");
    run("fit spec.yaml --out follows");
    assert_near(logged("follows", 1, "train_loss"), 0, 0);
    run("fit spec.yaml --out stays data.augment.0.target=false");
    ck_assert_double_gt(logged("stays", 1, "train_loss"), 0.5);
    assert_near(evaluated("loss", "data.augment.0.target=false"), 0, 0);
}

TEST(noise_has_the_power_that_was_asked_for)
{
    write_spec("train: {type: synthetic, task: schrodinger, samples: 8, shape: [512], time: 0}, augment: [{type: "
               "noise, snr_db: 10}]",
               "identity", "loss: mse");
    run("fit spec.yaml --out a");
    assert_near(logged("a", 1, "train_loss"), 0.1, 0.005);
}

TEST_EACH(he_and_glorot_weights_have_their_power_in_all_directions, 2)
{
    write_spec("train: {type: synthetic, task: gaussian, samples: 1, shape: [256]}",
               text_of("{type: linear, out_features: 256, init: complex_%s}", i ? "glorot" : "he"),
               "loss: {type: mse, target: 0}\noptimizer: {type: sgd, lr: 0}");
    run("fit spec.yaml --out a");
    const float complex *w = stored_whole("a", "0.weight");
    double complex power = 0, square = 0, fourth = 0;
    for (int k = 0; k < 65536; k++) {
        power += w[k] * conjf(w[k]) / 65536;
        square += w[k] * w[k] / 65536;
        fourth += cexp(4 * I * cargf(w[k])) / 65536;
    }
    assert_near(power * 256, i ? 1 : 2, 0.02);
    assert_near(square / power, 0, 0.02);
    assert_near(fourth, 0, 0.02);
    assert_near(stored("a", "0.bias", 3), 0, 0);
}

TEST(auto_measures_each_channel_of_the_training_split_and_the_checkpoint_keeps_it)
{
    write_complexes("x.npy", "(2, 2)", 1 + I, 7, 7 + 9 * I, 7);
    write_complexes("v.npy", "(1, 2)", 14 + 5 * I, 7);
    write_spec("train: {x: x.npy, y: x.npy}, val: {x: v.npy, y: v.npy}, batch_size: 1, transforms: [{type: normalize, "
               "mean: auto, std: auto}], target_transforms: [{type: normalize, std: auto}]",
               "identity", "loss: {type: mse, target: 0}");
    run("fit spec.yaml --out a --ranks 2");
    assert_near(stored("a", "_transforms.0.mean", 0), 4 + 5 * I, 0);
    assert_near(stored("a", "_transforms.0.std", 0), 5, 0);
    assert_near(stored("a", "_transforms.0.std", 1), 1, 0);
    assert_near(stored("a", "_target_transforms.0.std", 1), 7, 0);
    assert_near(evaluated("loss", "--split val"), 2, 0);
    remove("x.npy");
    assert_near(number_of(field(run("eval a/last.safetensors --json").out, "loss")), 2, 0);
}

TEST(a_constant_is_read_beside_the_spec_and_kept_in_the_checkpoint)
{
    ck_assert(cv_folder_make("sub", &(cv_error){0}));
    write_reals("sub/x.npy", "(1, 2)", 1, 1);
    write_file("sub/mask.csv", "3\n4\n");
    write_file(
        "sub/spec.yaml",
        "{data: {train: {x: x.npy}}, loss: {type: mse, target: 0}, model: {layers: [{type: masked, file: mask.csv}], "
        "blocks: {masked: [{type: constant, files: $file, name: m}, {type: mul, from: [input, m]}]}}}");
    run("fit sub/spec.yaml --out a --ranks 2");
    assert_near(stored("a", "0.m.value", 1), 4, 0);
    run("fit a/config.yaml --out b");
    remove("sub/mask.csv");
    assert_near(number_of(field(run("eval a/last.safetensors --split train --json").out, "loss")), 12.5, 0);
    assert_contains(refusal("eval a/last.safetensors --split train model.layers.0.file=other.csv"),
                    "keeps its constants");
}

TEST(fine_tuning_keeps_what_is_frozen_and_lists_what_it_skips)
{
    write_classifier();
    run("fit spec.yaml --out base");
    const char *tune = "fit spec.yaml model.layers.0.trainable=false model.layers.1.trainable=false "
                       "model.layers.4.out_features=5 model.weights=base/last.safetensors optimizer.weight_decay=0.1";
    assert_contains(refusal("%s --out a", tune), "strict: false");
    assert_contains(run("%s --out a 'model.weights={path: base/last.safetensors, strict: false}'", tune).err,
                    "skipped 4.weight");
    assert_near(stored("a", "0.weight", 5), stored("base", "0.weight", 5), 0);
    assert_near(stored("a", "1.running_mean", 1), stored("base", "1.running_mean", 1), 0);
    run("%s --out b model.strict=false optimizer.lr=0", tune);
    ck_assert(stored("a", "4.weight", 0) != stored("b", "4.weight", 0));
}

static const char *const mistakes[][2] = {
    {"CELU", "write elu"},
    {"RMSNorm", "torchcvnn"},
    {"LogAmplitude", "log1p_amplitude"},
    {"random_flip", "belongs in data.augment"},
    {"sqrt", "spec.yaml:2:18: sqrt (layer 0): needs a real input"},
    {"{type: flatten, name: f}, {type: concat, from: [input, f]}",
     "the shapes (3, 4) and (12) may differ only along axis 0"},
    {"{type: attention, num_heads: 3}", "num_heads (3) must divide the last axis of the input (3, 4)"},
    {"{type: spectral_conv1d, out_channels: 1, modes: 5}", "cannot keep 5 modes"},
    {"{type: permute, dims: [0, 2, 1]}", "the batch is not one of them"},
    {"{type: upsample, scale_factor: 1e30}", "limit"},
    {"{type: mean, dims: [0]}", "the output has shape (4), so y must have (4), but it has (3, 4)"},
};

TEST_EACH(a_mistake_names_the_layer_and_the_shapes, CV_COUNT(mistakes))
{
    write_spec("train: {type: synthetic, task: gaussian, samples: 1, shape: [3, 4], target_shape: [3, 4]}",
               mistakes[i][0], "loss: mse");
    assert_contains(refusal("inspect spec.yaml"), mistakes[i][1]);
}

TEST(the_phantoms_kspace_is_the_masked_transform_of_its_image)
{
    write_spec(
        "train: {type: synthetic, task: phantom, samples: 2, shape: [1, 15, 20], acceleration: 1}",
        "{type: ifftshift, dims: [1, 2]}, {type: ifft, dims: [1, 2], norm: ortho}, {type: fftshift, dims: [1, 2]}",
        "loss: l1");
    assert_near(evaluated("loss", ""), 0, 1e-6);
    assert_near(
        evaluated("loss", "data.train.acceleration=4 loss.target=0 'model.layers=[{type: identity, from: mask}]'"),
        0.25, 0);
}

TEST(the_schrodinger_step_keeps_power_and_the_mean_of_a_free_particle)
{
    write_spec("train: {type: synthetic, task: schrodinger, samples: 4}, transforms: [abs2, mean], target_transforms: "
               "[abs2, mean]",
               "identity", "loss: l1");
    assert_near(evaluated("loss", ""), 0, 1e-5);
    assert_near(evaluated("loss", "data.transforms=[mean] data.target_transforms=[mean] data.train.nonlinearity=0"), 0,
                1e-5);
    ck_assert_double_gt(evaluated("loss", "data.transforms=[mean] data.target_transforms=[mean]"), 0.05);
}

TEST(the_reference_page_is_current_and_help_gives_its_entries)
{
    const char *page = read_file(SOURCE_FOLDER "/docs/reference.md", NULL);
    ck_assert_msg(cv_equal(run("help --all").out, page), "run: build/cvtrain help --all > docs/reference.md");
    assert_contains(page, strstr(run("help modReLU").out, "### modrelu"));
    assert_contains(refusal("help cardiod"), "did you mean 'cardioid'?");
}

TEST(the_page_on_adding_a_layer_shows_the_real_file)
{
    assert_contains(read_file(SOURCE_FOLDER "/docs/adding-a-layer.md", NULL),
                    read_file(SOURCE_FOLDER "/lib/layers/log1p_amplitude.c", NULL));
}
