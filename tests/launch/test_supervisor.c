/* The supervisor and its workers: whichever of them dies or freezes, the job ends and says why. */
#include "support/lab.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

enum { RANKS = 3 };

static const char *worker_field(int rank, const char *name)
{
    return summary_field("a", text_of("workers.%d.%s", rank, name));
}

TEST(ranks_beyond_the_slices_are_noted_and_threads_are_not)
{
    write_classifier();

    assert_contains(run("fit spec.yaml --out a --ranks 3 trainer.slices=2").err, "raise trainer.slices");
    assert_lacks(run("fit spec.yaml --out b --threads 3 trainer.slices=2").err, "raise trainer.slices");
}

TEST(each_worker_is_a_process_and_reports_its_own_settings)
{
    write_classifier();

    run("fit spec.yaml --out a --ranks %d --threads 3 trainer.deterministic=false", RANKS);

    for (int rank = 0; rank < RANKS; rank++) {
        int next_rank = (rank + 1) % RANKS;
        assert_near(number_of(worker_field(rank, "rank")), rank, 0);
        ck_assert_str_eq(worker_field(rank, "threads"), "3");
        ck_assert_str_eq(worker_field(rank, "deterministic"), "false");
        ck_assert_str_ne(worker_field(rank, "pid"), worker_field(next_rank, "pid"));
    }
}

typedef struct {
    pid_t supervisor; /* which also leads the group of them all */
    pid_t workers[RANKS];
} processes;

static processes start_endless_run(const char *options)
{
    write_classifier();
    const char *fit = "exec \"$CVTRAIN\" fit spec.yaml --out a trainer.max_epochs=1e9";
    processes all = {.supervisor = start(text_of("%s --ranks %d %s", fit, RANKS, options))};

    wait_for_file("a/last.safetensors");
    for (int rank = 0; rank < RANKS; rank++)
        all.workers[rank] = (pid_t)number_of(worker_field(rank, "pid"));
    return all;
}

/* Returns the last line of their messages. */
static const char *assert_all_end(processes all, int status)
{
    outcome done = finish(all.supervisor);
    assert_status(done, status);
    for (int rank = 0; rank < RANKS; rank++)
        assert_gone_soon(all.workers[rank]);

    text_list lines = split_lines(done.err);
    return lines.count > 0 ? lines.items[lines.count - 1] : "";
}

static const int each_rank[RANKS] = {0, 1, 2};

TEST_CASES(a_dead_worker_ends_the_run_and_is_named, each_rank)
{
    processes all = start_endless_run("");
    pid_t victim = all.workers[given];

    kill(victim, SIGKILL);

    assert_contains(assert_all_end(all, 1), text_of("rank %d (pid %d) was killed by signal 9", given, victim));
    ck_assert_str_eq(summary_field("a", "status"), "failed");
    run("eval a/last.safetensors");
}

TEST(a_frozen_worker_ends_the_run_and_is_named)
{
    processes all = start_endless_run("trainer.timeout=3");

    kill(all.workers[1], SIGSTOP);

    assert_contains(assert_all_end(all, 1), text_of("rank 1 (pid %d) has been silent for 3 seconds", all.workers[1]));
}

TEST(a_dead_supervisor_takes_even_a_frozen_worker_with_it)
{
    processes all = start_endless_run("");
    kill(all.workers[2], SIGSTOP);

    kill(all.supervisor, SIGKILL);

    assert_all_end(all, -SIGKILL);
}

TEST(a_job_suspended_whole_is_not_taken_for_frozen)
{
    processes all = start_endless_run("trainer.timeout=3");

    kill(-all.supervisor, SIGSTOP);
    sleep(4);
    kill(-all.supervisor, SIGCONT);
    kill(all.supervisor, SIGTERM);

    assert_all_end(all, 128 + SIGTERM);
}

TEST(a_second_interrupt_does_not_wait_for_the_step)
{
    enum { PAUSE_MICROSECONDS = 300000 };
    processes all = start_endless_run("");
    kill(all.workers[1], SIGSTOP);

    usleep(PAUSE_MICROSECONDS);
    kill(-all.supervisor, SIGINT);
    usleep(PAUSE_MICROSECONDS);
    kill(-all.supervisor, SIGINT);

    assert_contains(assert_all_end(all, 128 + SIGINT), "stopped at once");
    ck_assert_str_eq(summary_field("a", "status"), "interrupted");
}

/* The first signal to arrive is the one that the run ends with. */
TEST(a_hang_up_under_nohup_is_ignored)
{
    signal(SIGHUP, SIG_IGN);
    processes all = start_endless_run("");

    kill(-all.supervisor, SIGHUP);
    usleep(200000);
    kill(all.supervisor, SIGTERM);

    assert_all_end(all, 128 + SIGTERM);
}

TEST(two_runs_cannot_write_one_folder)
{
    processes all = start_endless_run("");

    assert_contains(refusal("fit spec.yaml --out a --resume"), "a is in use by another run");

    /* Only a lock on a regular file reaches other hosts. */
    int lock = open("a/run.lock", O_RDWR);
    ck_assert_int_ge(lock, 0);
    ck_assert_int_eq(flock(lock, LOCK_EX | LOCK_NB), -1);

    kill(all.supervisor, SIGTERM);
    assert_all_end(all, 128 + SIGTERM);
}
