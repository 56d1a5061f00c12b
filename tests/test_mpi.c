/* Ranks that mpirun starts, on this machine's loopback and shared memory. */
#include "support/lab.h"

#include <signal.h>

static pid_t start_mpi(const char *arguments)
{
    setenv("ASAN_OPTIONS", "detect_leaks=0", 1); /* Open MPI keeps what it allocates */
    return start(
        text_of("exec mpirun --allow-run-as-root --oversubscribe --mca btl self,vader --mca oob_tcp_if_include lo %s",
                arguments));
}

static outcome expect_mpi(int status, const char *arguments)
{
    outcome done = finish(start_mpi(arguments));
    ck_assert_msg(done.status == status, "exit %d: %.1500s", done.status, done.err);
    return done;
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
    assert_said_once(expect_mpi(2, "-n 2 \"$CVTRAIN\" fit spec.yaml : -n 1 \"$CVTRAIN\" fit gone.yaml").err,
                     "on rank 2: cannot read gone.yaml");
}

TEST(ranks_that_differ_are_refused)
{
    write_shards((int[]){5, 6}, 2);
    write_file("spec.yaml", "{data: {train: {x: x0.npy}}, model: {layers: [modrelu]}, loss: {type: mse, target: 0}}");
    assert_said_once(expect_mpi(2, "-n 1 \"$CVTRAIN\" fit spec.yaml : -n 1 \"$CVTRAIN\" fit spec.yaml seed=1").err,
                     "different spec");
    assert_said_once(
        expect_mpi(2, "-n 1 \"$CVTRAIN\" fit spec.yaml : -n 1 \"$CVTRAIN\" fit spec.yaml data.train.x=x1.npy").err,
        "different set of data");
    ck_assert_int_eq(
        finish(start("cp \"$CVTRAIN\" other && echo >>other && ln -s '" BUILD_FOLDER "/modules' .")).status, 0);
    assert_said_once(expect_mpi(2, "-n 1 \"$CVTRAIN\" fit spec.yaml : -n 1 ./other fit spec.yaml").err,
                     "different build");
}

TEST(ranks_settle_on_the_instruction_set_that_all_have)
{
    write_classifier();
    expect_mpi(
        0, "-n 1 \"$CVTRAIN\" fit spec.yaml --out mixed : -n 1 env CVTRAIN_ISA=portable \"$CVTRAIN\" fit spec.yaml");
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
    if (i) assert_contains(done.err, "rank 1 did not answer");
    assert_gone_soon(second);
}
