/* The CUDA back end's own code, run on the emulator. None of this is a GPU run. */
#include "comm/modules.h"
#include "ops/norm/fused.h"
#include "optim/list.h"
#include "support/lab.h"
#include "support/random_model.h"

#include <dlfcn.h>

/* A bias before batch norm has a gradient of pure rounding, which Adam would magnify. The gradients are of such sizes
 * that some buckets are sent whole, and some in parts. */
static const char fit[] = "fit spec.yaml model.layers.0.bias=false model.layers.4.out_features=16 data.batch_size=10 "
                          "trainer.slices=5 trainer.max_epochs=2";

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

static const struct {
    const char *name;
    bool is_reversed;
    int ranks;
} schedules[] = {
    {.name = "in order, on one rank", .is_reversed = false, .ranks = 1},
    {.name = "reversed, on two ranks", .is_reversed = true, .ranks = 2},
};

TEST_NAMED_CASES(every_primitive_agrees_with_the_cpu_under_both_schedules, schedules)
{
    emulate("0");
    if (given.is_reversed)
        reverse_the_schedule();

    const char *report = run("selftest --device cuda --ranks %d", given.ranks).out;

    assert_contains(report, "CPU emulator, not a GPU");
    assert_contains(report, "ok   conv_weight_grad ");
    assert_contains(report, "ok   group_norm "); /* a case that a layer brings */
    assert_contains(report, "the self-test passed");
}

TEST(the_self_test_names_a_wrong_primitive_and_no_other)
{
    emulate("0");
    setenv("EMULATOR_WRONG_FFT", "result", 1);

    const char *report = expect(1, "selftest --device cuda --case 3").out;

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

    assert_contains(failure("selftest --device cuda --case 3"), "the primitive fft: cuFFT cannot");
}

TEST(the_self_test_refuses_a_case_that_it_does_not_have)
{
    emulate("0");

    assert_contains(refusal("selftest --case 1000"), "from 1 to ");
}

/* What the tables lack. No spec can ask for it, so these open the back end themselves. */

static cv_backend *open_emulated_backend(void)
{
    use_emulator("0");
    void *module = dlopen(BUILD_FOLDER "/tests/emulated/modules/cvtrain-cuda.so", RTLD_NOW);
    ck_assert_msg(module, "%s", dlerror());
    const cv_cuda_functions *cuda = dlsym(module, "cv_cuda_functions_v1");
    ck_assert_ptr_nonnull(cuda);

    cv_error err = {0};
    cv_backend *backend = cuda->open(&(cv_backend_settings){.deterministic = true, .timeout = 10}, &err);
    assert_ok(backend, err);
    return backend;
}

TEST(a_primitive_with_no_launcher_is_an_error_that_names_it)
{
    cv_backend *backend = open_emulated_backend();
    cv_call call = {.op = &cv_affine_pair_op};
    cv_segment segment = {.calls = &call, .call_count = 1, .tile_rows = 1};
    cv_error err = {0};

    ck_assert_ptr_null(backend->ops->plan(backend, &segment, &err));

    ck_assert_str_eq(err.message, "the CUDA back end has no kernel for the primitive affine_pair");
    backend->ops->close(backend);
}

TEST(an_optimizer_with_no_rule_is_an_error_that_names_it)
{
    /* A device that has failed is not cleaned up, so this stays where the leak checker can see it. */
    static cv_backend *volatile backend;
    backend = open_emulated_backend();
    cv_error err = {0};

    backend->ops->step(backend, &(cv_step_call){.rule = CV_RULE_COUNT, .optimizer = "unheard_of"});

    ck_assert(!backend->ops->status(backend, &err));
    ck_assert_str_eq(err.message, "the CUDA back end has no update rule for the optimizer unheard_of");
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

/* A complex weight of 190 x 190 is a little more than a bucket. */
TEST(full_buckets_are_summed_on_a_second_stream_to_the_same_bytes)
{
    enum { LAYERS = 3, SAMPLED_ELEMENT = 9 };
    use_emulator("0,1,2");
    write_file("spec.yaml", "data: {train: {type: synthetic, task: gaussian, samples: 9, shape: [2]}, batch_size: 3}\n"
                            "model: {layers: [{type: linear, out_features: 190, repeat: 3}]}\n"
                            "loss: {type: mse, target: 1}\n"
                            "optimizer: {type: sgd, lr: 0.01}\n");

    run("fit spec.yaml --out cpu --device cpu");
    run("fit spec.yaml --out one --ranks 1");
    run("fit spec.yaml --out three");

    assert_same_run("one", "three");
    for (int layer = 0; layer < LAYERS; layer++) {
        const char *weight = text_of("%d.weight", layer);
        assert_near(stored("one", weight, SAMPLED_ELEMENT), stored("cpu", weight, SAMPLED_ELEMENT), 1e-6);
    }
}

/* Steps. */

TEST(bench_gives_the_time_of_each_kernel_and_the_digest_of_a_fit)
{
    emulate("0");
    run("fit spec.yaml --out a trainer.max_steps=4 trainer.slices=2");

    const char *result = run("bench spec.yaml --json --steps 1 trainer.slices=2").out;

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

typedef struct {
    int graph_launches, downloads;
} device_counts;

static device_counts count_in_a_fit(const char *overrides)
{
    setenv("EMULATOR_COUNTS", "counts.json", 1);
    run("fit spec.yaml metrics=[] data.val=null data.batch_size=1 %s", overrides);

    const char *counts = read_file("counts.json", NULL);
    return (device_counts){
        .graph_launches = (int)number_field(counts, "graph_launches"),
        .downloads = (int)number_field(counts, "downloads"),
    };
}

TEST(steps_are_replayed_as_graphs_and_download_nothing)
{
    emulate("0");

    device_counts shorter = count_in_a_fit("trainer.max_steps=4");
    device_counts longer = count_in_a_fit("trainer.max_steps=12");
    device_counts without_graphs = count_in_a_fit("trainer.max_steps=12 trainer.cuda_graphs=false");

    ck_assert_int_gt(longer.graph_launches, shorter.graph_launches);
    ck_assert_int_le(longer.downloads, shorter.downloads);
    ck_assert_int_eq(without_graphs.graph_launches, 0);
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

TEST(running_out_of_memory_says_how_much_and_what_to_lower)
{
    emulate("0");
    allow_leaks();
    setenv("EMULATOR_MEMORY", "340000000", 1);

    const char *message = failure("fit spec.yaml data.train.samples=9000 data.batch_size=9000");

    assert_contains(message, "cuda:0 is out of memory: ");
    assert_contains(message, "MB more was needed");
    assert_contains(message, "lower data.batch_size");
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

TEST_REPEATED_CASES(random_graphs_agree_with_the_cpu, rank_counts, 10)
{
    use_emulator("0,1");
    random_model model = draw_model();
    write_random_spec(&model);

    run("fit spec.yaml --out cpu --device cpu");
    run("fit spec.yaml --out emulated --device cuda --ranks %d", given);

    double loss = logged("cpu", 1, "train_loss");
    assert_near(logged("emulated", 1, "train_loss"), loss, 1e-5 * loss);
    for (int k = 0; k < cv_shape_count(model.shape); k++)
        assert_near(stored("emulated", "p.weight", k), stored("cpu", "p.weight", k), 2e-6);
}
