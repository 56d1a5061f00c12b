/* libcvtrain.so, called as another program would. */
#include "api/cvtrain.h"
#include "support/lab.h"
#include "support/specs.h"

#include <fenv.h>
#include <float.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#define CHECKPOINT "a/last.safetensors"

/* Both kinds of convolution pack their weights, and batch norm has values that follow from its tensors alone. */
#define CONVOLUTIONS                                                                      \
    "{type: conv2d, out_channels: 4, kernel_size: 3, padding: 1}, batch_norm, cardioid, " \
    "{type: conv2d, out_channels: 2, kernel_size: 1}"

/* On complex samples of shape (4, 8, 8), in batches of 6. */
static void train(const char *layers, const char *folder)
{
    write_drawn("x.npy", "<c8", "(11, 4, 8, 8)");
    write_spec("train: {x: x.npy}, batch_size: 6, transforms: [{type: normalize, mean: auto, std: auto}]", layers,
               "loss: {type: mse, target: 0}\ntrainer: {max_steps: 1, slices: 3}");
    run("fit spec.yaml --out %s", folder);
}

static cvtrain_model *load(const char *checkpoint, int threads)
{
    cvtrain_model *model = cvtrain_load(checkpoint, threads);
    ck_assert_msg(model, "%s", cvtrain_error());
    return model;
}

static cvtrain_array images(const float *values, int64_t samples, int64_t side)
{
    return (cvtrain_array){.data = values, .is_complex = 1, .rank = 4, .shape = {samples, 4, side, side}};
}

static size_t bytes_of(const cvtrain_array *array)
{
    size_t bytes = (array->is_complex ? 2 : 1) * sizeof(float);
    for (int axis = 0; axis < array->rank; axis++)
        bytes *= array->shape[axis];
    return bytes;
}

static cvtrain_array call(cvtrain_model *model, cvtrain_array input)
{
    cvtrain_array output;
    ck_assert_msg(cvtrain_run(model, &input, 1, &output) == 0, "%s", cvtrain_error());
    return output;
}

static void assert_gives(cvtrain_model *model, cvtrain_array input, const float *wanted)
{
    cvtrain_array output = call(model, input);
    ck_assert_int_eq(output.shape[0], input.shape[0]);
    ck_assert(memcmp(output.data, wanted, bytes_of(&output)) == 0);
}

static const float *predicted(const char *folder, const char *input, const char *shape)
{
    run("predict %s/last.safetensors --input %s --output out.npy", folder, input);
    return read_npy("out.npy", shape);
}

static const struct {
    const char *name, *layers;
} models[] = {
    {"samples apart", CONVOLUTIONS},
    {"with draws", CONVOLUTIONS ", {type: noise, snr_db: 10, always: true}"},
    {"samples mixed", CONVOLUTIONS ", _ - batch_mean(_)"},
};

TEST_NAMED_CASES(it_gives_the_bits_of_predict_on_any_threads_in_every_call, models)
{
    train(given.layers, "a");
    const float *x = read_npy("x.npy", "(11, 4, 8, 8)");
    const float *wanted = predicted("a", "x.npy", "(11, 2, 8, 8)");

    for (int threads = 1; threads <= 3; threads += 2) {
        cvtrain_model *model = load(CHECKPOINT, threads);
        assert_gives(model, images(x, 11, 8), wanted);
        assert_gives(model, images(x, 6, 8), wanted);
        assert_gives(model, images(x, 0, 8), wanted);
        assert_gives(model, images(x, 11, 8), wanted);
        cvtrain_free(model);
    }
}

TEST(sizes_may_come_in_turn_and_the_checkpoint_may_be_gone)
{
    write_reals("gain.npy", "(1,)", 3);
    train("{type: constant, files: gain.npy, name: gain}, input * gain, " CONVOLUTIONS, "a");
    write_drawn("large.npy", "<c8", "(2, 4, 13, 13)");
    const float *small = predicted("a", "x.npy", "(11, 2, 8, 8)");
    const float *large = predicted("a", "large.npy", "(2, 2, 13, 13)");
    cvtrain_model *model = load(CHECKPOINT, 2);

    shell("rm -r a gain.npy");

    for (int turn = 0; turn < 2; turn++) {
        assert_gives(model, images(read_npy("x.npy", "(11, 4, 8, 8)"), 1, 8), small);
        assert_gives(model, images(read_npy("large.npy", "(2, 4, 13, 13)"), 2, 13), large);
    }
    cvtrain_free(model);
}

typedef struct {
    const char *checkpoint, *missing;
    cvtrain_array input;
    const float *wanted;
    bool is_right;
} guest;

static void *load_and_run(void *argument)
{
    guest *g = argument;
    cvtrain_model *model = cvtrain_load(g->checkpoint, 2);
    g->is_right = model && !cvtrain_load(g->missing, 1);

    for (int turn = 0; g->is_right && turn < 30; turn++) {
        cvtrain_array output;
        g->is_right = cvtrain_run(model, &g->input, 1, &output) == 0 &&
                      memcmp(output.data, g->wanted, bytes_of(&output)) == 0 && strstr(cvtrain_error(), g->missing);
    }
    cvtrain_free(model);
    return NULL;
}

TEST(two_models_run_on_two_threads_each_with_its_own_error)
{
    train(CONVOLUTIONS ", fft", "b");
    train(CONVOLUTIONS, "a");
    cvtrain_array x = images(read_npy("x.npy", "(11, 4, 8, 8)"), 11, 8);
    guest guests[] = {
        {CHECKPOINT, "first-missing", x, predicted("a", "x.npy", "(11, 2, 8, 8)")},
        {"b/last.safetensors", "second-missing", x, predicted("b", "x.npy", "(11, 2, 8, 8)")},
    };

    pthread_t threads[CV_COUNT(guests)];
    for (int k = 0; k < CV_COUNT(guests); k++)
        ck_assert_int_eq(pthread_create(&threads[k], NULL, load_and_run, &guests[k]), 0);
    for (int k = 0; k < CV_COUNT(guests); k++)
        pthread_join(threads[k], NULL);

    ck_assert(guests[0].is_right && guests[1].is_right);
    ck_assert_str_eq(cvtrain_error(), "");
}

static void assert_not_loaded(const char *checkpoint, int threads, const char *message)
{
    ck_assert_ptr_null(cvtrain_load(checkpoint, threads));
    assert_contains(cvtrain_error(), message);
}

TEST(a_damaged_checkpoint_is_an_error_that_it_returns)
{
    train(CONVOLUTIONS, "a");
    shell("cp " CHECKPOINT " flipped && cp " CHECKPOINT " cut");
    flip_bit("flipped", -1);
    cut_file("cut", 1);
    write_weight("weights", "0.weight", "F32", (cv_shape){1, {1}}, (float[]){1});

    assert_not_loaded("flipped", 1, "checksum");
    assert_not_loaded("cut", 1, "cut short");
    assert_not_loaded("weights", 1, "no spec");
    assert_not_loaded("spec.yaml", 1, "not a safetensors file");
    assert_not_loaded("a", 1, "Is a directory");
    assert_not_loaded(NULL, 1, "NULL");
    assert_not_loaded(CHECKPOINT, -1, "the threads must be");
}

TEST(wrong_input_is_an_error_after_which_the_model_is_still_good)
{
    train(CONVOLUTIONS ", huge = _ * 1e5, abs", "a");
    const float *x = read_npy("x.npy", "(11, 4, 8, 8)");
    const float *wanted = predicted("a", "x.npy", "(11, 2, 8, 8)");
    float *not_finite = draw_normals((size_t)2 * 4 * 8 * 8 * 2);
    not_finite[4 * 8 * 8 * 2] = NAN;
    float *large = draw_normals((size_t)4 * 8 * 8 * 2);
    large[0] = 1e36F;
    const struct {
        cvtrain_array input;
        int count, status;
        const char *message;
    } mistakes[] = {
        {{x, 1, 4, {1, 3, 8, 8}}, 1, 2, "(3, 8, 8)"},
        {{x, 0, 4, {1, 4, 8, 8}}, 1, 2, "takes complex numbers as 'input', not real ones"},
        {{x, 1, 4, {1, 4, 0, 8}}, 1, 2, "axis 2 has the length 0"},
        {{x, 1, 4, {1, 4, INT64_MAX, INT64_MAX}}, 1, 2, "over the limit"},
        {{x, 1, 4, {-1, 4, 8, 8}}, 1, 2, "not -1"},
        {{x, 1, 18, {1}}, 1, 2, "rank must be 1 to 17"},
        {{NULL, 1, 4, {1, 4, 8, 8}}, 1, 2, "NULL"},
        {images(x, 1, 8), 0, 2, "given 0 arrays, but takes 1: input"},
        {images(not_finite, 2, 8), 1, 2, "sample 1 of 'input' holds a NaN"},
        {images(large, 1, 8), 1, 1, "layer huge (expression) is not finite"},
    };
    cvtrain_model *model = load(CHECKPOINT, 1);

    for (int k = 0; k < CV_COUNT(mistakes); k++) {
        cvtrain_array output;
        ck_assert_int_eq(cvtrain_run(model, &mistakes[k].input, mistakes[k].count, &output), mistakes[k].status);
        assert_contains(cvtrain_error(), mistakes[k].message);
        assert_gives(model, images(x, 3, 8), wanted);
    }
    cvtrain_free(model);
}

TEST(it_takes_the_inputs_that_the_output_reads_and_names_the_classes)
{
    write_reals("x.npy", "(2, 2)", 1, 2, 3, 4);
    write_file("y.csv", "kind\nsea\nland\n");
    write_spec("train: {x: {inputs: {signal: x.npy, spare: x.npy, shift: x.npy}}, y: {files: y.csv, key: kind}}",
               LEARNS_NOTHING ", unused = 2 * spare, 10 * signal + shift", "loss: cross_entropy");
    run("fit spec.yaml --out a");
    cvtrain_model *model = load(CHECKPOINT, 1);
    cvtrain_array inputs[] = {{(float[]){1, 2, 3}, 0, 2, {1, 3}}, {(float[]){4, 5, 6}, 0, 2, {1, 3}}};

    cvtrain_array output;
    ck_assert_int_eq(cvtrain_run(model, inputs, 2, &output), 0);

    assert_near(output.data[2], 36, 0);
    ck_assert_str_eq(cvtrain_input_name(model, 1), "shift");
    ck_assert_ptr_null(cvtrain_input_name(model, 2));
    ck_assert_str_eq(cvtrain_class_name(model, 1), "sea");
    ck_assert_ptr_null(cvtrain_class_name(model, 2));
    cvtrain_free(model);
}

TEST(a_model_that_reads_nothing_is_told_how_many_samples_to_make)
{
    train("{type: randn, shape: [3]}, {type: linear, out_features: 2}", "a");
    run("predict " CHECKPOINT " --samples 7 --output out.npy");
    cvtrain_model *model = load(CHECKPOINT, 1);

    assert_gives(model, (cvtrain_array){.rank = 1, .shape = {7}}, read_npy("out.npy", "(7, 2)"));

    ck_assert_ptr_null(cvtrain_input_name(model, 0));
    cvtrain_free(model);
}

TEST(an_output_may_be_the_next_input)
{
    write_reals("x.npy", "(1, 1)", 1);
    write_spec("train: {x: x.npy}", LEARNS_NOTHING ", 'concat(_, 2 * _)'", "loss: {type: mse, target: 0}");
    run("fit spec.yaml --out a");
    cvtrain_model *model = load(CHECKPOINT, 1);

    cvtrain_array value = {(float[]){3}, 0, 2, {1, 1}};
    for (int turn = 0; turn < 4; turn++)
        value = call(model, value);

    ck_assert_int_eq(value.shape[1], 16);
    assert_near(value.data[15], 3 * 16, 0);
    cvtrain_free(model);
}

TEST(a_checkpoint_of_the_first_release_learns_its_types_from_a_call)
{
    shell("cp -R '" SOURCE_FOLDER "/tests/released/format-1/run' a && cp '" SOURCE_FOLDER
          "/tests/released/format-1/x.npy' .");
    const float *x = read_npy("x.npy", "(20, 1, 8)");
    const float *wanted = predicted("a", "x.npy", "(20, 3)");
    cvtrain_model *model = load(CHECKPOINT, 1);

    cvtrain_array output;
    ck_assert_int_eq(cvtrain_run(model, &(cvtrain_array){x, 1, 2, {1, 5}}, 1, &output), 2);

    assert_gives(model, (cvtrain_array){x, 1, 3, {20, 1, 8}}, wanted);
    cvtrain_free(model);
}

static volatile sig_atomic_t has_had_signal;

static void note_signal(int number)
{
    has_had_signal = 1;
}

TEST(the_host_keeps_its_rounding_and_its_signals_and_hears_nothing)
{
    train(CONVOLUTIONS, "a");
    const float *x = read_npy("x.npy", "(11, 4, 8, 8)");
    const float *wanted = predicted("a", "x.npy", "(11, 2, 8, 8)");
    ck_assert_ptr_nonnull(freopen("said", "w", stderr));
    signal(SIGUSR1, note_signal);
    fesetround(FE_UPWARD);

    cvtrain_model *model = load(CHECKPOINT, 3);
    assert_gives(model, images(x, 11, 8), wanted);
    ck_assert_int_eq(fegetround(), FE_UPWARD);

    /* A signal that the host's only thread has blocked must wait for it. */
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    kill(getpid(), SIGUSR1);
    cvtrain_free(model);

    ck_assert(!has_had_signal);
    fflush(stderr);
    ck_assert_str_eq(read_file("said", NULL), "");
}

TEST(it_exports_only_its_own_names_and_has_the_version_of_its_header)
{
    outcome names = try_shell("nm --dynamic --defined-only --just-symbols '" BUILD_FOLDER "/libcvtrain.so'");

    ck_assert_int_eq(count_occurrences(names.out, "cvtrain_"), split_lines(names.out).count);
    assert_contains(names.out, "cvtrain_run\n");
    ck_assert_str_eq(cvtrain_version(), CVTRAIN_VERSION);
}
