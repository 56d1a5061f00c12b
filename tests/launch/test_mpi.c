/* Ranks that mpirun starts, on this machine's loopback and shared memory. */
#include "support/lab.h"

#include <signal.h>

static pid_t start_mpi(const char *arguments)
{
    setenv("ASAN_OPTIONS", "detect_leaks=0", 1); /* Open MPI keeps what it allocates */
    return start(text_of("exec mpirun --allow-run-as-root --oversubscribe --mca btl self,vader %s", arguments));
}

static outcome expect_mpi(int status, const char *arguments)
{
    outcome done = finish(start_mpi(arguments));
    ck_assert_msg(done.status == status, "exit %d: %.1500s", done.status, done.err);
    return done;
}

/* Arguments for ranks that run one command, but for the last, which runs another. Debian 13's mpirun fails on the usual
 * way to say this, `A : B`. */
static const char *with_an_odd_one(int ranks, const char *usual, const char *odd)
{
    write_file("rank.sh", text_of("if [ \"$OMPI_COMM_WORLD_RANK\" = %d ]; then exec %s; else exec %s; fi\n", ranks - 1,
                                  odd, usual));
    return text_of("-n %d bash rank.sh", ranks);
}

static const char fit[] = "\"$CVTRAIN\" fit spec.yaml --out mixed";

static const char *refusal_of_an_odd_one(int ranks, const char *odd)
{
    return expect_mpi(2, with_an_odd_one(ranks, fit, odd)).err;
}

static void assert_said_once(const char *text, const char *part)
{
    assert_contains(text, part);
    ck_assert(!strstr(strstr(text, part) + 1, part));
}

TEST(launched_ranks_give_the_bytes_of_one_and_resume_it)
{
    write_classifier();
    run("fit spec.yaml --out whole trainer.max_epochs=3 model.layers.0.out_channels=32");
    run("fit spec.yaml --out cut trainer.max_steps=4 model.layers.0.out_channels=32");
    outcome done = expect_mpi(
        0, "-n 3 \"$CVTRAIN\" fit spec.yaml --out cut --resume trainer.max_epochs=3 model.layers.0.out_channels=32");
    assert_said_once(done.out, "completed");
    ck_assert_str_eq(summary_field("cut", "workers.2.rank"), "2");
    assert_same_run("whole", "cut");
    ck_assert_str_eq(expect_mpi(0, "-n 2 \"$CVTRAIN\" eval cut/last.safetensors").out,
                     run("eval cut/last.safetensors").out);
}

TEST(a_mistake_on_every_rank_or_on_one_is_reported_once)
{
    write_classifier();
    assert_said_once(expect_mpi(2, "-n 3 \"$CVTRAIN\" fit spec.yaml optimizer.lr=fast").err, "must be a number");
    assert_said_once(refusal_of_an_odd_one(3, "\"$CVTRAIN\" fit gone.yaml"), "on rank 2: cannot read gone.yaml");
}

TEST(ranks_that_differ_are_refused)
{
    write_shards((int[]){5, 6}, 2);
    write_file("spec.yaml", "{data: {train: {x: x0.npy}}, model: {layers: [modrelu]}, loss: {type: mse, target: 0}}");
    assert_said_once(refusal_of_an_odd_one(2, text_of("%s seed=1", fit)), "different spec");
    assert_said_once(refusal_of_an_odd_one(2, text_of("%s data.train.x=x1.npy", fit)), "different set of data");
    shell("cp \"$CVTRAIN\" other && echo >>other && ln -s '" BUILD_FOLDER "/modules' .");
    assert_said_once(refusal_of_an_odd_one(2, "./other fit spec.yaml"), "different build");
}

TEST(ranks_settle_on_the_instruction_set_that_all_have)
{
    write_classifier();
    expect_mpi(0, with_an_odd_one(2, fit, text_of("env CVTRAIN_ISA=portable %s", fit)));
    setenv("CVTRAIN_ISA", "portable", 1);
    run("fit spec.yaml --out plain");
    assert_same_run("plain", "mixed");
}

TEST_EACH(a_signal_to_one_rank_saves_and_a_frozen_rank_is_named, 2)
{
    write_classifier();
    pid_t pid = start_mpi("-n 2 \"$CVTRAIN\" fit spec.yaml --out a trainer.max_epochs=1e9 trainer.timeout=3");
    wait_for_file("a/last.safetensors");
    pid_t second = (pid_t)number_of(summary_field("a", "workers.1.pid"));
    kill(second, i ? SIGSTOP : SIGUSR1);
    outcome done = finish(pid);
    ck_assert_int_eq(done.status, i ? 1 : 128 + SIGUSR1);
    ck_assert_str_eq(summary_field("a", "status"), i ? "failed" : "interrupted");
    if (i)
        assert_contains(done.err, "rank 1 did not answer");
    assert_gone_soon(second);
}

TEST(variables_exported_for_pytorch_do_not_stop_mpirun)
{
    write_classifier();
    setenv("WORLD_SIZE", "2", 1);
    setenv("RANK", "0", 1);

    expect_mpi(0, text_of("-n 2 %s", fit));
    ck_assert_str_eq(summary_field("mixed", "workers.1.transport"), "mpi");
}

#ifdef HAS_EMULATOR
/* On the emulator, so this is no GPU run. */
TEST(ranks_whose_gpu_kernels_or_drivers_differ_are_refused)
{
    write_classifier();
    use_emulator("0,1");
    assert_said_once(refusal_of_an_odd_one(2, text_of("env EMULATOR_DRIVER=13010 %s", fit)),
                     "driver 13010, and not driver 0");

    const char *copy = "cp -R '" BUILD_FOLDER "/tests/emulated' other && echo >>other/modules/cvtrain-cuda.so";
    shell(copy);
    assert_said_once(refusal_of_an_odd_one(2, "other/cvtrain fit spec.yaml"), "different build of the cuda module");
}
#endif
