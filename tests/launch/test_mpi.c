/* Ranks that mpirun starts, on this machine's loopback and shared memory. */
#include "device/cpu/processor.h"
#include "support/lab.h"

#include <signal.h>

#define FIT "\"$CVTRAIN\" fit spec.yaml --out mpi"

static pid_t start_mpi(int ranks, const char *command)
{
    setenv("ASAN_OPTIONS", "detect_leaks=0", 1); /* Open MPI keeps what it allocates */
    const char *mpirun = "mpirun --allow-run-as-root --oversubscribe --mca btl self,vader";
    return start(text_of("exec %s -n %d %s", mpirun, ranks, command));
}

static outcome expect_mpi(int status, int ranks, const char *command)
{
    outcome done = finish(start_mpi(ranks, command));
    assert_status(done, status);
    return done;
}

/* All ranks run FIT but the last. Debian 13's mpirun fails on the usual way to say this, `A : B`. */
static outcome expect_with_an_odd_rank(int status, int ranks, const char *odd_command)
{
    write_file("rank.sh", text_of("[ \"$OMPI_COMM_WORLD_RANK\" = %d ] && exec %s\n"
                                  "exec " FIT "\n",
                                  ranks - 1, odd_command));
    return expect_mpi(status, ranks, "bash rank.sh");
}

static const char *refusal_of_an_odd_rank(int ranks, const char *odd_command)
{
    return expect_with_an_odd_rank(2, ranks, odd_command).err;
}

static void assert_said_once(const char *text, const char *part)
{
    int times = count_occurrences(text, part);
    ck_assert_msg(times == 1, "'%s' comes %d times in: %.1500s", part, times, text);
}

TEST(launched_ranks_resume_a_run_to_the_bytes_of_one_process)
{
    write_classifier();
    replace_in_file("spec.yaml", "out_channels: 4", "out_channels: 32");
    run("fit spec.yaml --out whole trainer.max_epochs=3");
    run("fit spec.yaml --out mpi trainer.max_steps=4");

    outcome done = expect_mpi(0, 3, FIT " --resume trainer.max_epochs=3");

    assert_said_once(done.out, "completed");
    ck_assert_str_eq(summary_field("mpi", "workers.2.rank"), "2");
    assert_same_run("whole", "mpi");
}

TEST(launched_ranks_evaluate_as_one_process_does)
{
    write_classifier();
    run("fit spec.yaml --out a model.layers.0.out_channels=32");

    outcome done = expect_mpi(0, 2, "\"$CVTRAIN\" eval a/last.safetensors");

    ck_assert_str_eq(done.out, run("eval a/last.safetensors").out);
}

TEST(a_mistake_on_every_rank_is_reported_once)
{
    write_classifier();

    assert_said_once(expect_mpi(2, 3, FIT " optimizer.lr=fast").err, "must be a number");
}

TEST(a_mistake_on_one_rank_is_reported_once_with_that_rank)
{
    write_classifier();

    assert_said_once(refusal_of_an_odd_rank(3, "\"$CVTRAIN\" fit gone.yaml"), "on rank 2: cannot read gone.yaml");
}

static const struct {
    const char *name, *odd_command;
} differences[] = {
    {.name = "different spec", .odd_command = FIT " seed=1"},
    {.name = "different set of data", .odd_command = FIT " data.train.x=x1.npy"},
    {.name = "different build", .odd_command = "./other fit spec.yaml"},
};

TEST_NAMED_CASES(ranks_that_differ_are_refused, differences)
{
    write_shards((int[]){5, 6}, 2);
    write_file("spec.yaml", "data: {train: {x: x0.npy}}\n"
                            "model: {layers: [modrelu]}\n"
                            "loss: {type: mse, target: 0}\n");
    shell("sed -E 's/source ([0-9a-f]{64})/SOURCE \\1/' \"$CVTRAIN\" >other && chmod +x other && ln -s '" BUILD_FOLDER
          "/modules' .");

    assert_said_once(refusal_of_an_odd_rank(2, given.odd_command), given.name);
}

TEST_EACH(ranks_of_different_instruction_sets_work_together, 2)
{
    const int best = cv_cpu_instruction_set(&(cv_error){0});
    write_classifier();
    run("fit spec.yaml --out alone");

    expect_with_an_odd_rank(0, 2,
                            text_of("env CVTRAIN_ISA=%s " FIT, cv_cpu_instruction_set_name((int)cv_min(i, best))));

    assert_same_run("alone", "mpi");
}

/* Waits for the run to end, and for that rank to be gone. */
static outcome signal_second_rank(int number)
{
    write_classifier();
    pid_t mpirun = start_mpi(2, FIT " trainer.max_epochs=1e9 trainer.timeout=3");
    wait_for_file("mpi/last.safetensors");
    pid_t second = (pid_t)summary_number("mpi", "workers.1.pid");

    kill(second, number);

    outcome done = finish(mpirun);
    assert_gone_soon(second);
    return done;
}

TEST(a_signal_to_one_rank_saves_and_stops_all)
{
    outcome done = signal_second_rank(SIGUSR1);

    assert_status(done, 128 + SIGUSR1);
    ck_assert_str_eq(summary_field("mpi", "status"), "interrupted");
}

TEST(a_frozen_rank_is_named)
{
    outcome done = signal_second_rank(SIGSTOP);

    assert_status(done, 1);
    assert_contains(done.err, "rank 1 did not answer");
    ck_assert_str_eq(summary_field("mpi", "status"), "failed");
}

TEST(variables_exported_for_pytorch_do_not_stop_mpirun)
{
    write_classifier();
    setenv("WORLD_SIZE", "2", 1);
    setenv("RANK", "0", 1);

    expect_mpi(0, 2, FIT);

    ck_assert_str_eq(summary_field("mpi", "workers.1.transport"), "mpi");
}

/* These are no GPU runs. */
static void use_two_emulated_gpus(void)
{
#ifdef HAS_EMULATOR
    use_emulator("0,1");
#else
    skip_test("the CUDA emulator is not built");
#endif
}

TEST(ranks_whose_gpu_drivers_differ_are_refused)
{
    use_two_emulated_gpus();
    write_classifier();

    const char *message = refusal_of_an_odd_rank(2, "env EMULATOR_DRIVER=13010 " FIT);

    assert_said_once(message, "driver 13010, and not driver 0");
}

TEST(ranks_whose_gpu_kernels_differ_are_refused)
{
    use_two_emulated_gpus();
    write_classifier();
    shell("cp -R '" BUILD_FOLDER "/tests/emulated' other && echo >>other/modules/cvtrain-cuda.so");

    const char *message = refusal_of_an_odd_rank(2, "other/cvtrain fit spec.yaml");

    assert_said_once(message, "different build of the cuda module");
}
