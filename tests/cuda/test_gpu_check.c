/* A rehearsal of tools/gpu-check on the emulator, with a stand-in for the sanitizer. None of this is a GPU run. */
#include "support/lab.h"

#define GPU_CHECK "'" SOURCE_FOLDER "/tools/gpu-check'"
#define SMALL_BENCHMARK \
    "--steps 1 'model.layers=[flatten, {type: linear, out_features: 10}, abs]' data.train.samples=64"

/* A script in the test's folder, which gpu_check puts first on the path. */
static void write_tool(const char *name, const char *script)
{
    write_file(name, text_of("#!/bin/bash\n%s\n", script));
    shell(text_of("chmod +x %s", name));
}

/* Nothing of the machine's own Python or GPU tools is used. */
static outcome gpu_check(const char *variables, const char *arguments)
{
    write_tool("python3", "exit 1");
    write_tool("nvidia-smi", "exit 1");
    return try_shell(text_of("%s PATH=$PWD:$PATH " GPU_CHECK " %s", variables, arguments));
}

static outcome check_the_emulator(void)
{
    use_emulator("0");
    return gpu_check("", "results " SMALL_BENCHMARK);
}

TEST(a_sound_device_passes_and_gets_one_report)
{
    write_tool("compute-sanitizer", "echo \"nothing found by $2\"");

    outcome done = check_the_emulator();

    ck_assert_msg(done.status == 0, "%.1500s%.400s", done.out, done.err);
    ck_assert_str_eq(try_shell("ls results").out, "report.md\n");

    const char *report = read_file("results/report.md", NULL);
    assert_contains(report, "# GPU check\n\nrank 0: cuda:0, CPU emulator, not a GPU");
    assert_contains(report, "ok   conv_input_grad ");
    assert_contains(report, "| The self-test's digests, against the CPU's | passed |");
    assert_contains(report, "as on record");
    assert_contains(report, "cublas gemm ");
    assert_contains(report, "compared with the run 'cpu'");
    assert_contains(report, "| The workloads, beside PyTorch | skipped |");
    assert_contains(report, "| The same bytes on 3 ranks that share a GPU, over NCCL | passed |");
    assert_contains(report, "| A step's time by kernel, in PyTorch | skipped |");
    assert_contains(report, "nothing found by racecheck");
}

TEST(failures_are_reported_and_the_checks_go_on)
{
    setenv("EMULATOR_WRONG_FFT", "status", 1);
    write_tool("compute-sanitizer", "[ \"$2\" != memcheck ] || { echo 'Invalid write'; exit 1; }");

    outcome done = check_the_emulator();

    assert_status(done, 1);
    const char *report = read_file("results/report.md", NULL);
    assert_contains(report,
                    "| Case 3 of the self-test alone, with libraries, without graphs | FAILED: exit status 1 |");
    assert_contains(report, "the primitive fft: ");
    assert_contains(report, "| Case 6 of the self-test alone, with libraries, without graphs | passed |");
    assert_contains(report, "| The same bytes on one GPU | passed |");
    assert_contains(report, "Invalid write");
}

TEST(a_check_that_hangs_is_stopped_in_time_for_the_others)
{
    write_tool("hanging", "[ \"$1\" = --version ] || sleep 1000");
    write_tool("compute-sanitizer", "true");

    outcome done = gpu_check("CVTRAIN=./hanging", "--out results --seconds 9");

    assert_status(done, 1);
    const char *report = read_file("results/report.md", NULL);
    assert_contains(report, "against the CPU's | FAILED: stopped at its limit");
    assert_contains(report, "| The sanitizer's synccheck | passed |");
}
