/* The command line, and the smaller commands: eval, inspect, selftest and schema. */
#include "device/cpu/processor.h"
#include "support/lab.h"

TEST(help_lists_the_commands_and_a_commands_options)
{
    assert_contains(run("--help").out, "inspect");
    assert_contains(run("fit --help").out, "--resume-from");
}

static const struct {
    const char *arguments, *message;
} slips[] = {
    {.arguments = "fitt", .message = "did you mean 'fit'?"},
    {.arguments = "fit spec.yaml --rank 2", .message = "did you mean --ranks?"},
    {.arguments = "fit spec.yaml --ranks", .message = "--ranks needs a value"},
    {.arguments = "bench optimizer.lr=", .message = "optimizer.lr= has no value"},
    {.arguments = "fit gone.yaml", .message = "cannot read gone.yaml"},
    {.arguments = "bench --ranks 0", .message = "trainer.ranks=0: 'ranks' must be above 0"},
};

TEST_CASES(a_mistyped_command_is_refused_with_the_way_on, slips)
{
    assert_contains(refusal("%s", given.arguments), given.message);
}

TEST(quiet_leaves_only_the_result)
{
    write_classifier();

    outcome done = run("fit spec.yaml --quiet --ranks 9 --json");

    ck_assert_str_eq(done.err, "");
    ck_assert_str_eq(field(done.out, "folder"), "runs/spec/1");
}

TEST(eval_repeats_the_validation_of_last_and_of_best)
{
    enum { EPOCHS = 4 };
    write_classifier();
    run("fit spec.yaml --out a trainer.max_epochs=%d", EPOCHS);
    double least_loss = INFINITY;
    for (int epoch = 1; epoch <= EPOCHS; epoch++)
        least_loss = fmin(least_loss, logged("a", epoch, "val_loss"));

    const char *last = run("eval a/last.safetensors --json --ranks 3").out;
    const char *best = run("eval a/best.safetensors --json").out;

    assert_near(number_field(last, "loss"), logged("a", EPOCHS, "val_loss"), 0);
    assert_near(number_field(last, "auroc"), logged("a", EPOCHS, "val_auroc"), 0);
    assert_near(number_field(best, "loss"), least_loss, 0);
}

TEST(eval_of_a_missing_split_lists_those_that_there_are)
{
    write_classifier();
    run("fit spec.yaml --out a");

    assert_contains(refusal("eval a/last.safetensors --split test"), "--split can be: train, val");
}

TEST(inspect_gives_the_shapes_parameters_and_flops_of_a_spec)
{
    write_classifier();

    const char *table = single_spaced(run("inspect spec.yaml").out);

    assert_contains(table, "conv2d (4, 6, 6) complex 76 20736\n");
    assert_contains(table, "531 parameters (1046 real numbers)");
}

TEST(inspect_gives_the_shape_type_and_range_of_an_array)
{
    write_complexes("x.npy", "(2, 1)", 3 + 4 * I, 1);

    const char *table = single_spaced(run("inspect x.npy").out);

    assert_contains(table, "npy (2, 1) complex float32 moduli 1 to 5\n");
}

static void assert_selftest_passes(int instruction_set, int ranks)
{
    const char *name = cv_cpu_instruction_set_name(instruction_set);
    setenv("CVTRAIN_ISA", name, 1);

    const char *out = run("selftest --ranks %d", ranks).out;

    assert_contains(out, name);
    assert_contains(out, "as on record");
    assert_contains(out, "the self-test passed");
}

/* The self-test compares with set 0, the portable code, which so needs no run of its own unless it is the best. */
TEST(each_instruction_set_agrees_with_the_portable_code)
{
    int best = cv_cpu_instruction_set(&(cv_error){0});

    for (int set = 1; set < best; set++)
        assert_selftest_passes(set, 1);
    assert_selftest_passes(best, 3);
}

TEST(a_digest_that_is_not_on_record_fails_the_self_test)
{
    const char *out = run("selftest --case 1").out;
    const char *digest = strstr(out, ", as on record") - 32;
    shell(text_of("sed 's/%.32s/%032d/' \"$CVTRAIN\" >other && chmod +x other", digest, 0));

    shell("./other selftest --device cpu --case 1 >report; test $? = 1");

    assert_contains(read_file("report", NULL), "which is not the digest on record");
}

TEST(without_a_gpu_cuda_is_refused)
{
    write_classifier();

    const char *message = refusal("fit spec.yaml --device cuda");

    assert_contains(message, "cannot use the device cuda: ");
    ck_assert(!cv_file_exists("runs"));
}

TEST(without_a_gpu_the_default_device_is_the_cpu)
{
    write_classifier();
    setenv("CUDA_VISIBLE_DEVICES", "999", 1);

    outcome done = run("fit spec.yaml --out a");

    assert_contains(done.err, "note: using the CPU, because");
    ck_assert_str_eq(summary_field("a", "workers.0.device"), "cpu");
}

TEST(the_program_links_none_of_nvidias_libraries)
{
    const char *const nvidias[] = {"libcuda", "libcublas", "libcudnn", "libcufft", "nccl"};

    outcome libraries = try_shell("ldd \"$CVTRAIN\"");

    assert_status(libraries, 0);
    for (int k = 0; k < CV_COUNT(nvidias); k++)
        assert_lacks(libraries.out, nvidias[k]);
}

TEST(the_schema_accepts_the_shipped_configs_and_refuses_mistakes)
{
    write_file("schema.json", run("schema").out);

    outcome checked = try_shell("/usr/bin/python3 -B '" SOURCE_FOLDER "/tests/cli/check_schema.py'"
                                " schema.json '" SOURCE_FOLDER "'/configs/*.yaml");

    assert_status(checked, 0);
}
