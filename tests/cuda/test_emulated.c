/* The CUDA back end's own code, run on the emulator. None of this is a GPU run. */
#include "support/lab.h"
#include "support/random_model.h"

static void emulate(const char *devices)
{
    use_emulator(devices);
    write_classifier();
}

static void assert_close_runs(const char *a, const char *b, int epochs)
{
    assert_near(logged(a, epochs, "train_loss"), logged(b, epochs, "train_loss"), 1e-5);
    assert_near(logged(a, epochs, "val_auroc"), logged(b, epochs, "val_auroc"), 1e-6);
    for (int k = 0; k < 72; k += 7)
        assert_near(stored(a, "0.weight", k), stored(b, "0.weight", k), 1e-5);
    assert_near(stored(a, "1.running_var", 1), stored(b, "1.running_var", 1), 1e-5);
}

/* A bias before batch norm has a gradient of pure rounding, which Adam would magnify. Its buckets go whole and in
 * parts. */
static const char fit[] = "fit spec.yaml model.layers.0.bias=false model.layers.4.out_features=16 data.batch_size=10 "
                          "trainer.slices=5 trainer.max_epochs=2";

TEST_EACH(every_primitive_agrees_with_the_cpu_under_both_schedules, 2)
{
    emulate("0");
    if (i)
        setenv("EMULATOR_REVERSED", "1", 1);
    const char *report = run("selftest --device cuda --ranks %d", 1 + i).out;
    assert_contains(report, "CPU emulator, not a GPU");
    assert_contains(report, "ok   conv_weight_grad ");
    assert_contains(report, "the self-test passed");
}

TEST(the_self_test_names_a_wrong_primitive_and_no_other)
{
    emulate("0");
    setenv("EMULATOR_WRONG_FFT", "result", 1);

    const char *report = expect(1, "selftest --device cuda --case 3").out;

    assert_contains(report, "FAIL fft ");
    assert_contains(report, "FAIL volumes and transforms");
    ck_assert(strstr(report, "FAIL") == strstr(report, "FAIL fft "));
    ck_assert(strstr(strstr(report, "FAIL fft ") + 1, "FAIL") == strstr(report, "FAIL volumes"));
}

TEST(the_self_test_names_a_primitive_that_cannot_run)
{
    emulate("0");
    setenv("ASAN_OPTIONS", "detect_leaks=0", 1); /* a device that has failed is not cleaned up */
    setenv("EMULATOR_WRONG_FFT", "status", 1);

    assert_contains(expect(1, "selftest --device cuda --case 3").err, "the primitive fft: cuFFT cannot");
    assert_contains(refusal("selftest --case 7"), "from 1 to 6");
}

TEST(auto_passes_over_gpus_that_are_too_old)
{
    emulate("0,1,2");
    setenv("EMULATOR_CAPABILITIES", "61,70,120", 1);
    run("%s --out both trainer.max_steps=1", fit);
    ck_assert_str_eq(summary_field("both", "workers.0.device"), "cuda:1");
    ck_assert_str_eq(summary_field("both", "workers.1.device"), "cuda:2");

    use_emulator("0,1");
    setenv("EMULATOR_CUDNN", "91100", 1);
    assert_contains(run("%s --out none trainer.max_steps=1", fit).err, "using the CPU, because cuda:1");
    assert_contains(refusal("%s --device cuda", fit),
                    "compute capability 7.0, and this build with its cuDNN needs 7.5");
}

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
TEST(a_rank_whose_host_runs_ahead_still_serves_its_peers)
{
    emulate("0,1,2");
    const char *small = "fit spec.yaml data.batch_size=2 data.train.samples=16 data.val=null metrics=[]";

    run("%s --out one --ranks 1", small);
    run("%s --out three", small);

    assert_same_run("one", "three");
}

TEST(bench_gives_the_time_of_each_kernel_and_the_digest_of_a_fit)
{
    emulate("0");
    run("fit spec.yaml --out a trainer.max_steps=4 trainer.slices=2");

    const char *result = run("bench spec.yaml --json --steps 1 trainer.slices=2").out;

    ck_assert_str_eq(field(result, "runs.0.digest"), summary_field("a", "digest"));
    assert_contains(result, "{\"name\": \"cudnn forward\", \"calls\": 2, ");
    assert_contains(result, "{\"name\": \"update\", \"calls\": 1, ");
    ck_assert_double_ge(number_of(field(result, "runs.0.kernels.0.ms")),
                        number_of(field(result, "runs.0.kernels.5.ms")));
    ck_assert_double_gt(number_of(field(result, "runs.0.kernels.5.ms")), 0);
}

TEST(a_fit_agrees_with_the_cpu_and_has_the_same_bytes_on_one_to_four_ranks)
{
    emulate("0,1,2,3");
    run("%s --out cpu --device cpu", fit);
    for (int ranks = 1; ranks <= 4; ranks++) {
        run("%s --out %d trainer.ranks=%s", fit, ranks, ranks < 4 ? text_of("%d", ranks) : "auto");
        assert_same_run("1", text_of("%d", ranks));
    }
    assert_close_runs("1", "cpu", 2);
    ck_assert_str_eq(summary_field("4", "workers.3.device"), "cuda:3");
    ck_assert_str_eq(summary_field("4", "workers.3.transport"), "nccl");
    assert_contains(summary_field("4", "engines.0"), "layer 0, forward: engine 5");
}

TEST(sharing_a_gpu_graphs_and_the_schedule_leave_the_bytes_alone)
{
    emulate("0,1");
    run("%s --out plain --ranks 1 trainer.cuda_graphs=false", fit);
    setenv("EMULATOR_REVERSED", "1", 1);
    setenv("NVIDIA_TF32_OVERRIDE", "1", 1);
    run("%s --out shared --ranks 6 trainer.max_steps=3", fit);
    ck_assert_str_eq(summary_field("shared", "workers.5.transport"), "shared memory");
    run("%s --out shared --ranks 1 --resume", fit);
    assert_same_run("plain", "shared");
}

TEST(full_buckets_are_summed_on_a_second_stream_to_the_same_bytes)
{
    emulate("0,1,2");
    write_file("spec.yaml", "{data: {train: {type: synthetic, task: gaussian, samples: 9, shape: [2]}, batch_size: 3},"
                            " loss: {type: mse, target: 1}, optimizer: {type: sgd, lr: 0.01}, model: {layers: [{type: "
                            "linear, out_features: 190, repeat: 3}]}}");
    run("fit spec.yaml --out cpu --device cpu");
    run("fit spec.yaml --out one --ranks 1");
    run("fit spec.yaml --out three");
    assert_same_run("one", "three");
    for (int layer = 0; layer < 3; layer++)
        assert_near(stored("one", text_of("%d.weight", layer), 9), stored("cpu", text_of("%d.weight", layer), 9), 1e-6);
}

TEST_EACH(checkpoints_move_between_the_cpu_and_cuda, 2)
{
    emulate("0");
    run("%s --out whole --device cpu", fit);
    run("%s --out moved --device %s trainer.max_steps=3", fit, i ? "cpu" : "cuda");
    run("%s --out moved --device %s --resume", fit, i ? "cuda" : "cpu");
    assert_close_runs("moved", "whole", 2);
}

TEST(steps_are_replayed_as_graphs_and_download_nothing)
{
    emulate("0");
    setenv("EMULATOR_COUNTS", "counts", 1);
    const char *counts[3];
    for (int k = 0; k < 3; k++) {
        run("fit spec.yaml metrics=[] data.val=null data.batch_size=1 trainer.max_steps=%d trainer.cuda_graphs=%s",
            k ? 12 : 4, k < 2 ? "true" : "false");
        counts[k] = read_file("counts", NULL);
    }
    ck_assert_double_gt(number_of(field(counts[1], "graph_launches")), number_of(field(counts[0], "graph_launches")));
    ck_assert_str_eq(field(counts[2], "graph_launches"), "0");
    ck_assert_double_le(number_of(field(counts[1], "downloads")), number_of(field(counts[0], "downloads")));
}

TEST(tf32_and_timed_engines_are_used_only_when_asked_for)
{
    emulate("0");
    run("%s --out strict trainer.max_steps=1", fit);
    run("%s --out rounded trainer.max_steps=1 trainer.precision=tf32", fit);
    assert_contains(summary_field("rounded", "engines.0"), "engine 1");
    ck_assert_str_ne(summary_field("strict", "digest"), summary_field("rounded", "digest"));
    assert_near(logged("rounded", 1, "train_loss"), logged("strict", 1, "train_loss"), 1e-2);
    run("eval rounded/last.safetensors --device cpu");
    run("%s --out timed trainer.max_steps=1 trainer.deterministic=false", fit);
    assert_near(logged("timed", 1, "train_loss"), logged("strict", 1, "train_loss"), 1e-5);
}

static const struct {
    const char *fault, *message;
} losses[] = {
    {"silence", "has not finished in"},
    {"error", "NCCL cannot reach another rank"},
    {"stall", "has had no answer over NCCL"},
};

/* Both ranks wait for their devices after each step, so neither is ever waiting on its host alone. */
TEST_EACH(a_lost_peer_ends_the_run, CV_COUNT(losses))
{
    emulate("0,1");
    setenv("ASAN_OPTIONS", "detect_leaks=0", 1); /* a device that has failed is not cleaned up */
    setenv("EMULATOR_NCCL_FAULT", losses[i].fault, 1);

    assert_contains(expect(1, "%s --out a trainer.timeout=2", fit).err, losses[i].message);
    ck_assert_str_eq(summary_field("a", "status"), "failed");
}

TEST(running_out_of_memory_says_how_much_and_what_to_lower)
{
    emulate("0");
    setenv("ASAN_OPTIONS", "detect_leaks=0", 1); /* a device that has failed is not cleaned up */
    setenv("EMULATOR_MEMORY", "340000000", 1);
    const char *message = expect(1, "fit spec.yaml data.train.samples=9000 data.batch_size=9000").err;
    assert_contains(message, "cuda:0 is out of memory: ");
    assert_contains(message, "MB more was needed");
    assert_contains(message, "lower data.batch_size");
}

TEST(a_step_that_failed_before_the_host_looked_is_still_named)
{
    emulate("0,1");
    write_complexes("x.npy", "(10, 1)", 1, 1, 1, 1, 1, 3e38f, 1, 1, 1, 1);
    write_weight("w.safetensors", "0.weight", "C64", (cv_shape){2, {1, 1}}, (float[]){2, 0});
    write_file("spec.yaml",
               "{data: {train: {x: x.npy}, batch_size: 2, shuffle: false}, loss: {type: mse, target: 2},"
               " model: {weights: w.safetensors, layers: [{type: linear, out_features: 1, bias: false}, abs]}}");
    assert_contains(expect(1, "fit spec.yaml --out a").err, "step 3: the output of layer 0 (linear) is not finite");
    ck_assert(!cv_file_exists("a/last.safetensors"));
}

TEST_EACH(random_graphs_agree_with_the_cpu, 20)
{
    random_model model = draw_model();
    use_emulator("0,1");
    write_random_spec(&model);
    run("fit spec.yaml --out cpu --device cpu");
    run("fit spec.yaml --out emulated --device cuda --ranks %d", 1 + i % 2);
    assert_near(logged("emulated", 1, "train_loss"), logged("cpu", 1, "train_loss"),
                1e-5 * logged("cpu", 1, "train_loss"));
    for (int k = 0; k < cv_shape_count(model.shape); k++)
        assert_near(stored("emulated", "p.weight", k), stored("cpu", "p.weight", k), 2e-6);
}
