/* The CUDA back end's own code, run on the emulator. None of this is a GPU run. */
#include "support/lab.h"
#include "support/random_model.h"
#include "support/specs.h"

/* test_portable.c has the runs on our own kernels. A bias before batch norm has a gradient of pure rounding, which Adam
 * would magnify. */
static const char fit[] = "fit spec.yaml model.layers.0.bias=false model.layers.4.out_features=16 data.batch_size=10 "
                          "trainer.slices=5 trainer.max_epochs=2 trainer.kernels=libraries";

static void emulate(const char *devices)
{
    use_emulator(devices);
    write_classifier();
}

static void reverse_the_schedule(void)
{
    setenv("EMULATOR_REVERSED", "1", 1);
}

/* A device that has failed is not cleaned up. */
static void allow_leaks(void)
{
    setenv("ASAN_OPTIONS", "detect_leaks=0", 1);
}

/* Of two runs of `fit`, which must agree to rounding. */
static void assert_close_runs(const char *a, const char *b)
{
    enum { LAST_EPOCH = 2, WEIGHTS = 72, SAMPLED_EVERY = 7 };

    assert_near(logged(a, LAST_EPOCH, "train_loss"), logged(b, LAST_EPOCH, "train_loss"), 1e-5);
    assert_near(logged(a, LAST_EPOCH, "val_auroc"), logged(b, LAST_EPOCH, "val_auroc"), 1e-6);
    for (int k = 0; k < WEIGHTS; k += SAMPLED_EVERY)
        assert_near(stored(a, "0.weight", k), stored(b, "0.weight", k), 1e-5);
    assert_near(stored(a, "1.running_var", 1), stored(b, "1.running_var", 1), 1e-5);
}

/* The self-test. */

TEST(with_libraries_every_primitive_agrees_with_the_cpu_to_rounding)
{
    emulate("0");
    reverse_the_schedule();

    const char *report = run("selftest --device cuda trainer.kernels=libraries").out;

    assert_contains(report, "CPU emulator, not a GPU");
    assert_contains(report, "ok   conv_weight_grad ");
    assert_contains(report, "ok   group_norm "); /* a case that a layer brings */
    assert_contains(report, "the self-test passed");
    ck_assert_ptr_null(strstr(report, "on record"));
}

TEST(without_them_a_run_must_have_the_digest_on_record)
{
    emulate("0");

    const char *report = run("selftest --device cuda --ranks 2 --case 1").out;

    assert_contains(report, "as on record");
    assert_contains(report, "the self-test passed");
}

TEST(the_self_test_names_a_wrong_primitive_and_no_other)
{
    emulate("0");
    setenv("EMULATOR_WRONG_FFT", "result", 1);

    const char *report = expect(1, "selftest --device cuda --case 3 trainer.kernels=libraries").out;

    const char *primitive = strstr(report, "FAIL fft ");
    const char *network = strstr(report, "FAIL volumes and transforms");
    ck_assert_msg(primitive && network, "%.1500s", report);
    ck_assert_ptr_eq(strstr(report, "FAIL"), primitive);
    ck_assert_ptr_eq(strstr(primitive + 1, "FAIL"), network);
}

TEST(the_self_test_names_a_primitive_that_cannot_run)
{
    emulate("0");
    allow_leaks();
    setenv("EMULATOR_WRONG_FFT", "status", 1);

    assert_contains(failure("selftest --device cuda --case 3 trainer.kernels=libraries"),
                    "the primitive fft: cuFFT cannot");
}

TEST(the_self_test_refuses_a_case_that_it_does_not_have)
{
    emulate("0");

    assert_contains(refusal("selftest --case 1000"), "from 1 to ");
}

/* Choosing kernels. */

/* The emulator's counts, of one step whose kernels do not run. */
static double library_calls_with(const char *overrides)
{
    setenv("EMULATOR_IDLE", "1", 1);
    setenv("EMULATOR_COUNTS", "counts.json", 1);
    run("fit spec.yaml trainer.max_steps=1 %s", overrides);
    return number_field(read_file("counts.json", NULL), "library_calls");
}

/* clang-format off */
static const struct {
    const char *name, *small, *large, *layer;
    int calls; /* for one slice: forward, and each gradient */
} library_layers[] = {
    {"a convolution", "[64, 40, 40]", "[64, 120, 120]", "{type: conv2d, out_channels: 64, kernel_size: 3}", 3},
    {"a linear layer", "[400, 700]", "[1100, 700]", "{type: linear, out_features: 700}", 3},
    {"a Fourier transform", "[4096]", "[8192]", "fft", 2},
};
/* clang-format on */

TEST_NAMED_CASES(auto_calls_a_library_only_where_a_slice_is_large, library_layers)
{
    use_emulator("0");
    write_spec(text_of("train: {type: synthetic, task: gaussian, samples: 2, shape: %s}, batch_size: 2", given.small),
               text_of("{type: parameter, shape: [1]}, input + _, %s", given.layer), "loss: {type: mse, target: 0}");
    const char *large = text_of("'data.train.shape=%s'", given.large);

    ck_assert_double_eq(library_calls_with(""), 0);
    ck_assert_double_eq(library_calls_with("trainer.kernels=libraries"), 2 * given.calls);
    ck_assert_double_eq(library_calls_with(large), 2 * given.calls);
    ck_assert_double_eq(library_calls_with(text_of("%s trainer.kernels=portable", large)), 0);
}

TEST(only_portable_kernels_may_run_on_gpus_of_two_models)
{
    emulate("0,1");
    setenv("EMULATOR_MULTIPROCESSORS", "132,108", 1);

    const char *message = refusal("fit spec.yaml trainer.max_steps=1");
    run("fit spec.yaml trainer.max_steps=1 trainer.kernels=portable");

    assert_contains(message, "has a different model of GPU");
}

static const struct {
    const char *name;
} poor_engines[] = {{"greedy"}, {"fallbacks"}};

TEST_NAMED_CASES(a_slow_engine_is_never_taken_in_silence, poor_engines)
{
    emulate("0");
    const char *usual = run("%s --out usual trainer.max_steps=1", fit).err;
    setenv("EMULATOR_ENGINES", given.name, 1);

    const char *note = run("%s --out slow trainer.max_steps=1", fit).err;

    ck_assert_ptr_null(strstr(usual, "falls back"));
    assert_contains(note, "cuDNN falls back on engine 5");
}

TEST(a_timed_engine_that_does_not_fit_is_passed_over)
{
    emulate("0");
    setenv("EMULATOR_ENGINES", "hungry", 1);
    setenv("EMULATOR_MEMORY", "150000000", 1);

    run("%s --out timed trainer.max_steps=1 trainer.deterministic=false", fit);

    ck_assert_str_eq(summary_field("timed", "workers.0.device"), "cuda:0");
}

/* Choosing devices. */

TEST(auto_passes_over_gpus_that_are_too_old)
{
    emulate("0,1,2");
    setenv("EMULATOR_CAPABILITIES", "61,70,120", 1);

    run("%s --out a trainer.max_steps=1", fit);

    ck_assert_str_eq(summary_field("a", "workers.0.device"), "cuda:1");
    ck_assert_str_eq(summary_field("a", "workers.1.device"), "cuda:2");
}

TEST(a_gpu_that_is_too_old_for_cudnn_is_not_used)
{
    emulate("0,1");
    setenv("EMULATOR_CAPABILITIES", "61,70", 1);
    setenv("EMULATOR_CUDNN", "91100", 1);

    const char *note = run("%s --out a trainer.max_steps=1", fit).err;
    const char *message = refusal("%s --device cuda", fit);

    assert_contains(note, "using the CPU, because cuda:1");
    assert_contains(message, "compute capability 7.0, and this build with its cuDNN needs 7.5");
}

/* Ranks. */

TEST(nccl_can_be_asked_for_between_ranks_that_share_a_gpu)
{
    emulate("0");
    run("%s --out alone trainer.max_steps=3", fit);
    setenv("CVTRAIN_SHARED_GPU", "nccl", 1);

    run("%s --out shared --ranks 3 trainer.max_steps=3", fit);

    ck_assert_str_eq(summary_field("shared", "workers.2.transport"), "nccl");
    assert_same_run("alone", "shared");
}

/* The third rank has no slice, so it uploads nothing and never waits for its device. */
TEST(a_rank_whose_host_never_waits_still_serves_its_peers)
{
    emulate("0,1,2");
    const char *small = "fit spec.yaml data.batch_size=2 data.train.samples=16 data.val=null metrics=[]";

    run("%s --out one --ranks 1", small);
    run("%s --out three", small);

    assert_same_run("one", "three");
}

TEST(a_fit_agrees_with_the_cpu_and_has_the_same_bytes_on_one_to_four_ranks)
{
    emulate("0,1,2,3");

    run("%s --out cpu --device cpu", fit);
    run("%s --out one trainer.ranks=1", fit);
    run("%s --out two trainer.ranks=2", fit);
    run("%s --out three trainer.ranks=3", fit);
    run("%s --out four trainer.ranks=auto", fit);

    assert_close_runs("one", "cpu");
    assert_same_run("one", "two");
    assert_same_run("one", "three");
    assert_same_run("one", "four");
    ck_assert_str_eq(summary_field("four", "workers.3.device"), "cuda:3");
    ck_assert_str_eq(summary_field("four", "workers.3.transport"), "nccl");
    assert_contains(summary_field("four", "engines.0"), "layer 0, forward: engine 5");
}

TEST(sharing_a_gpu_graphs_and_the_schedule_leave_the_bytes_alone)
{
    emulate("0,1");
    run("%s --out plain --ranks 1 trainer.cuda_graphs=false", fit);
    reverse_the_schedule();
    setenv("NVIDIA_TF32_OVERRIDE", "1", 1);

    run("%s --out shared --ranks 6 trainer.max_steps=3", fit);
    ck_assert_str_eq(summary_field("shared", "workers.5.transport"), "shared memory");
    run("%s --out shared --ranks 1 --resume", fit);

    assert_same_run("plain", "shared");
}

/* A complex weight of 370 x 370 is a little more than a bucket, which is then finished in parts. */
TEST(full_buckets_are_summed_on_a_second_stream_to_the_same_bytes)
{
    use_emulator("0,1,2");
    write_file("spec.yaml", "data: {train: {type: synthetic, task: gaussian, samples: 9, shape: [2]}, batch_size: 3}\n"
                            "model: {layers: [{type: linear, out_features: 370, repeat: 3}]}\n"
                            "loss: {type: mse, target: 1}\n"
                            "optimizer: {type: sgd, lr: 0.01}\n");

    run("fit spec.yaml --out cpu --device cpu");
    run("fit spec.yaml --out three");

    assert_same_run("cpu", "three");
}

/* Steps. */

TEST(bench_gives_the_time_of_each_kernel_and_the_digest_of_a_fit)
{
    emulate("0");
    run("fit spec.yaml --out a trainer.max_steps=4 trainer.slices=2 trainer.kernels=libraries");

    const char *result = run("bench spec.yaml --json --steps 1 trainer.slices=2 trainer.kernels=libraries").out;

    ck_assert_str_eq(field(result, "runs.0.digest"), summary_field("a", "digest"));
    assert_contains(result, "{\"name\": \"cudnn forward\", \"calls\": 2, ");
    assert_contains(result, "{\"name\": \"update\", \"calls\": 1, ");

    double slowest = number_field(result, "runs.0.kernels.0.ms");
    double sixth = number_field(result, "runs.0.kernels.5.ms");
    ck_assert_double_ge(slowest, sixth);
    ck_assert_double_gt(sixth, 0);
}

static const struct {
    const char *name;
    const char *first, *second;
} moves[] = {
    {.name = "to the CPU", .first = "cuda", .second = "cpu"},
    {.name = "to CUDA", .first = "cpu", .second = "cuda"},
};

TEST_NAMED_CASES(checkpoints_move_between_the_cpu_and_cuda, moves)
{
    emulate("0");
    run("%s --out whole --device cpu", fit);

    run("%s --out moved --device %s trainer.max_steps=3", fit, given.first);
    run("%s --out moved --device %s --resume", fit, given.second);

    assert_close_runs("moved", "whole");
}

/* A graph freezes the row counts that libraries are given, and the last batch has others. */
TEST(a_short_batch_does_not_replay_the_libraries_calls_of_a_full_one)
{
    emulate("0");

    run("%s --out graphs data.batch_size=11", fit);
    run("%s --out plain data.batch_size=11 trainer.cuda_graphs=false", fit);

    assert_same_run("graphs", "plain");
}

/* The late phase has a larger weight, so the sums of their squares need a larger buffer than the first graph knows. The
 * emulator aborts if freed memory has been written to. */
TEST(a_graph_is_not_replayed_after_its_memory_has_moved)
{
    use_emulator("0");
    write_file("spec.yaml", "data: {train: {type: synthetic, task: gaussian, samples: 12, shape: [2]}, batch_size: 2}\n"
                            "model:\n"
                            "  networks:\n"
                            "    small: [{type: linear, out_features: 2}]\n"
                            "    large: [{type: linear, out_features: 40000}]\n"
                            "  layers: [small(input), large(_)]\n"
                            "phases:\n"
                            "  - {name: early, train: [small], loss: {type: mse, output: small(input), target: 0}}\n"
                            "  - {name: late, train: [large], loss: {type: mse, target: 0}, every: 4}\n"
                            "trainer: {slices: 1}\n");

    run("fit spec.yaml --out cpu --device cpu");
    run("fit spec.yaml --out emulated --device cuda");

    assert_same_run("cpu", "emulated");
}

TEST(tf32_and_timed_engines_are_used_only_when_asked_for)
{
    emulate("0");

    run("%s --out strict trainer.max_steps=1", fit);
    run("%s --out rounded trainer.max_steps=1 trainer.precision=tf32", fit);
    run("%s --out timed trainer.max_steps=1 trainer.deterministic=false", fit);

    double strict_loss = logged("strict", 1, "train_loss");
    assert_near(logged("timed", 1, "train_loss"), strict_loss, 1e-5);
    assert_near(logged("rounded", 1, "train_loss"), strict_loss, 1e-2);
    assert_contains(summary_field("rounded", "engines.0"), "engine 1");
    ck_assert_str_ne(summary_field("strict", "digest"), summary_field("rounded", "digest"));
    run("eval rounded/last.safetensors --device cpu");
}

/* Failures. */

static const struct {
    const char *name; /* the stand-in's, for the fault */
    const char *message;
} nccl_faults[] = {
    {.name = "silence", .message = "has not finished in"},
    {.name = "error", .message = "NCCL cannot reach another rank"},
    {.name = "stall", .message = "has had no answer over NCCL"},
};

/* Both ranks wait for their devices after each step, so neither is ever waiting on its host alone. */
TEST_NAMED_CASES(a_lost_peer_ends_the_run, nccl_faults)
{
    emulate("0,1");
    allow_leaks();
    setenv("EMULATOR_NCCL_FAULT", given.name, 1);

    assert_contains(failure("%s --out a trainer.timeout=2", fit), given.message);

    ck_assert_str_eq(summary_field("a", "status"), "failed");
}

TEST(a_value_that_an_int_cannot_count_is_refused)
{
    use_emulator("0");
    allow_leaks();
    write_spec("train: {type: synthetic, task: gaussian, samples: 1, shape: [1, 1000]}, batch_size: 1",
               "{type: conv1d, out_channels: 1100000, kernel_size: 1}", "loss: {type: mse, target: 0}");

    const char *message = refusal("fit spec.yaml");

    assert_contains(message, "layer 0: a value has 2.2e+09 numbers in one slice");
    assert_contains(message, "raise trainer.slices");
}

TEST(a_gpu_that_is_too_small_is_told_what_the_whole_model_needs)
{
    emulate("0");
    allow_leaks();
    const char *large =
        "fit spec.yaml data.train.samples=90000 data.batch_size=90000 trainer.max_steps=1 data.val=null metrics=[]";
    setenv("EMULATOR_IDLE", "1", 1);
    setenv("EMULATOR_MEMORY", "110000000", 1);

    const char *message = failure("%s", large);

    assert_contains(message, "cuda:0 is out of memory: this rank needs at least ");
    assert_contains(message, " MB, and can have 110 MB");
    assert_contains(message, "'recompute: true'");
    assert_contains(message, "trainer.accumulate_grad_batches");

    const double megabytes = strtod(strstr(message, "at least ") + strlen("at least "), NULL);
    setenv("EMULATOR_MEMORY", text_of("%.0f", (megabytes - 1) * 1e6), 1);
    assert_contains(failure("%s", large), "out of memory");
    setenv("EMULATOR_MEMORY", text_of("%.0f", (megabytes + 1) * 1e6), 1);
    run("%s", large);
}

/* The sixth sample overflows once it is doubled. */
TEST(a_step_that_failed_before_the_host_looked_is_still_named)
{
    use_emulator("0,1");
    write_complexes("x.npy", "(10, 1)", 1, 1, 1, 1, 1, 3e38f, 1, 1, 1, 1);
    write_weight("w.safetensors", "0.weight", "C64", (cv_shape){2, {1, 1}}, (float[]){2, 0});
    write_file("spec.yaml",
               "data: {train: {x: x.npy}, batch_size: 2, shuffle: false}\n"
               "model: {weights: w.safetensors, layers: [{type: linear, out_features: 1, bias: false}, abs]}\n"
               "loss: {type: mse, target: 2}\n");

    const char *message = failure("fit spec.yaml --out a");

    assert_contains(message, "step 3: the output of layer 0 (linear) is not finite");
    ck_assert(!cv_file_exists("a/last.safetensors"));
}

/* Any model. */

static const int rank_counts[] = {1, 2};

TEST_REPEATED_CASES(with_libraries_random_graphs_agree_with_the_cpu, rank_counts, 5)
{
    use_emulator("0,1");
    random_model model = draw_model();
    write_random_spec(&model);

    run("fit spec.yaml --out cpu --device cpu");
    run("fit spec.yaml --out emulated --device cuda --ranks %d trainer.kernels=libraries", given);

    double loss = logged("cpu", 1, "train_loss");
    assert_near(logged("emulated", 1, "train_loss"), loss, 1e-5 * loss);
    for (int k = 0; k < cv_shape_count(model.shape); k++)
        assert_near(stored("emulated", "p.weight", k), stored("cpu", "p.weight", k), 2e-6);
}
