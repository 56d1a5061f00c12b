/* How a layer's tensors start: drawn, measured over the data, or read from a file. */
#include "support/lab.h"
#include "support/specs.h"

/* The last layer of the classifier has 144 inputs and 3 outputs. A part that is uniform within +-b has a mean square of
 * b^2 / 3. */
TEST(weights_start_uniform_within_the_fan_in_bound)
{
    enum { FAN_IN = 144, WEIGHTS = 3 * FAN_IN };
    const double bound = 1 / sqrt(FAN_IN);
    write_classifier();

    run("fit spec.yaml --out a optimizer.lr=0");

    const float complex *w = stored_whole("a", "4.weight");
    double power = 0;
    for (int k = 0; k < WEIGHTS; k++) {
        ck_assert(fabsf(crealf(w[k])) <= bound && fabsf(cimagf(w[k])) <= bound);
        power += crealf(w[k] * conjf(w[k])) / WEIGHTS;
    }
    assert_near(power, 2 * bound * bound / 3, 0.1 * power);

    /* Batch norm's weight starts at I / sqrt 2. */
    assert_near(stored("a", "1.weight", 3), sqrt(0.5), 1e-7);
    assert_near(stored("a", "1.weight", 1), 0, 0);
}

/* With as many outputs as inputs, E |w|^2 is `gain` over their number. */
static const struct {
    const char *name;
    double gain;
} normal_inits[] = {
    {.name = "complex_he", .gain = 2},
    {.name = "complex_glorot", .gain = 1},
};

/* The mean of w^2 is 0 if the parts are uncorrelated and of equal power. That of e^(4 i arg w) tells a disc from a
 * square. */
TEST_NAMED_CASES(he_and_glorot_weights_have_their_power_in_all_directions, normal_inits)
{
    enum { FEATURES = 256, WEIGHTS = FEATURES * FEATURES };
    write_spec("train: {type: synthetic, task: gaussian, samples: 1, shape: [256]}",
               text_of("{type: linear, out_features: 256, init: %s}", given.name),
               "loss: {type: mse, target: 0}\n"
               "optimizer: {type: sgd, lr: 0}");

    run("fit spec.yaml --out a");

    const float complex *w = stored_whole("a", "0.weight");
    double complex power = 0;
    double complex square = 0;
    double complex fourth_harmonic = 0;
    for (int k = 0; k < WEIGHTS; k++) {
        power += w[k] * conjf(w[k]) / WEIGHTS;
        square += w[k] * w[k] / WEIGHTS;
        fourth_harmonic += cexp(4 * I * cargf(w[k])) / WEIGHTS;
    }

    assert_near(power * FEATURES, given.gain, 0.02);
    assert_near(square / power, 0, 0.02);
    assert_near(fourth_harmonic, 0, 0.02);
    assert_near(stored("a", "0.bias", 3), 0, 0);
}

/* Channel 0 is (4 + 5i) -+ (3 + 4i), and channel 1 is always 7. The validation sample becomes (2, 0). */
TEST(auto_measures_each_channel_of_the_training_split_and_the_checkpoint_keeps_it)
{
    write_complexes("x.npy", "(2, 2)", 1 + I, 7, 7 + 9 * I, 7);
    write_complexes("v.npy", "(1, 2)", 14 + 5 * I, 7);
    write_spec("train: {x: x.npy, y: x.npy}, val: {x: v.npy, y: v.npy}, batch_size: 1, shuffle: false, "
               "transforms: [{type: normalize, mean: auto, std: auto}], "
               "target_transforms: [{type: normalize, std: auto}]",
               "identity", "loss: {type: mse, target: 0}");

    run("fit spec.yaml --out a --ranks 2");

    assert_near(stored("a", "_transforms.0.mean", 0), 4 + 5 * I, 0);
    assert_near(stored("a", "_transforms.0.std", 0), 5, 0);
    assert_near(stored("a", "_transforms.0.std", 1), 1, 0);
    assert_near(stored("a", "_target_transforms.0.std", 1), 7, 0);
    assert_near(evaluated("loss", "--split val"), 2, 0);

    remove("x.npy");
    assert_near(number_field(run("eval a/last.safetensors --json").out, "loss"), 2, 0);
}

/* The output is the mask, so the loss is (3^2 + 4^2) / 2. */
TEST(a_constant_is_read_beside_the_spec_and_kept_in_the_checkpoint)
{
    make_folder("sub");
    write_reals("sub/x.npy", "(1, 2)", 1, 1);
    write_file("sub/mask.csv", "3\n4\n");
    write_file("sub/spec.yaml", "data: {train: {x: x.npy}}\n"
                                "model:\n"
                                "  blocks:\n"
                                "    masked: [{type: constant, files: $file, name: m}, {type: mul, from: [input, m]}]\n"
                                "  layers: [{type: masked, file: mask.csv}]\n"
                                "loss: {type: mse, target: 0}\n");

    run("fit sub/spec.yaml --out a --ranks 2");
    assert_near(stored("a", "0.m.value", 1), 4, 0);

    /* The run's copy of the spec is in another folder, and still finds the file. */
    run("fit a/config.yaml --out b");

    remove("sub/mask.csv");
    const char *eval = "eval a/last.safetensors --split train";
    assert_near(number_field(run("%s --json", eval).out, "loss"), 12.5, 0);
    assert_contains(refusal("%s model.layers.0.file=other.csv", eval), "keeps its constants");
}

TEST(fine_tuning_keeps_what_is_frozen_and_lists_what_it_skips)
{
    const char *tune = "fit spec.yaml model.weights=base/last.safetensors "
                       "model.layers.0.trainable=false model.layers.1.trainable=false "
                       "model.layers.4.out_features=5 optimizer.weight_decay=0.1";
    write_classifier();
    run("fit spec.yaml --out base");

    const char *if_strict = refusal("%s --out tuned", tune);
    const char *notes = run("%s --out tuned 'model.weights={path: base/last.safetensors, strict: false}'", tune).err;
    run("%s --out untuned model.strict=false optimizer.lr=0", tune);

    assert_contains(if_strict, "strict: false");
    assert_contains(notes, "skipped 4.weight");
    assert_near(stored("tuned", "0.weight", 5), stored("base", "0.weight", 5), 0);
    assert_near(stored("tuned", "1.running_mean", 1), stored("base", "1.running_mean", 1), 0);
    ck_assert(stored("tuned", "4.weight", 0) != stored("untuned", "4.weight", 0));
}
