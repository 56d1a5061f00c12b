/* The promise, and the processes that keep it. */
#include "support/lab.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

/* Winograd's convolution, oneDNN's, and tiles of several sizes. */
static const char *const variants[] = {
    "",
    "trainer.slices=5 'model.layers.0={type: conv2d, out_channels: 9, kernel_size: [5, 2], stride: [1, 2]}'",
    "trainer.slices=3 data.train.shape=[2,40,40] data.val.shape=[2,40,40] data.transforms=[fft]",
    "trainer.accumulate_grad_batches=2 trainer.gradient_clip_val=0.1 data.train.dtype=real data.val.dtype=real",
};

TEST_EACH(any_ranks_and_threads_write_the_same_bytes, CV_COUNT(variants))
{
    static const int layouts[][2] = {{1, 1}, {1, 3}, {2, 1}, {3, 2}, {4, 1}, {9, 1}};
    write_classifier();
    for (int k = 0; k < CV_COUNT(layouts); k++) {
        run("fit spec.yaml --out %d --ranks %d --threads %d trainer.max_epochs=2 %s", k, layouts[k][0], layouts[k][1],
            variants[i]);
        assert_same_run("0", text_of("%d", k));
    }
    assert_near(logged("0", 2, "train_samples"), 37, 0);
    run("fit spec.yaml --out other seed=1 trainer.max_epochs=2 %s", variants[i]);
    ck_assert_str_ne(summary_field("0", "digest"), summary_field("other", "digest"));
}

/* FFTW has its own way for a prime length. The folder's name and the ranks move the heap. */
TEST(an_fft_of_prime_length_does_not_depend_on_addresses)
{
    write_file("spec.yaml",
               "data: {train: {type: synthetic, task: gaussian, samples: 6, shape: [2, 61]}, batch_size: 3}\n"
               "model: {layers: [{type: conv1d, out_channels: 4, kernel_size: 1}, batch_norm, batch_norm, ifft, zrelu,"
               " fft, cardioid, ifft, cardioid, ifft, zrelu]}\n"
               "loss: {type: mse, target: 0}\n");
    run("fit spec.yaml --out first");

    for (int ranks = 1; ranks <= 8; ranks++)
        for (int length = 1; length < 40; length += 16) {
            const char *folder = text_of("%0*d", length, ranks);
            run("fit spec.yaml --out %s --ranks %d --threads 1", folder, ranks);
            assert_same_run("first", folder);
        }
}

TEST(the_environment_does_not_change_the_arithmetic)
{
    write_classifier();
    run("fit spec.yaml --out a %s", variants[1]);
    setenv("OMP_NUM_THREADS", "4", 1);
    setenv("ONEDNN_MAX_CPU_ISA", "SSE41", 1);
    setenv("ONEDNN_DEFAULT_FPMATH_MODE", "BF16", 1);
    run("fit spec.yaml --out b --threads 2 %s", variants[1]);
    assert_same_run("a", "b");
}

TEST(the_portable_kernels_train_to_the_same_loss)
{
    write_classifier();
    run("fit spec.yaml --out a");
    setenv("CVTRAIN_ISA", "portable", 1);
    run("fit spec.yaml --out b");
    ck_assert_str_eq(summary_field("b", "workers.0.instruction_set"), "portable");
    assert_near(logged("b", 1, "train_loss"), logged("a", 1, "train_loss"), 1e-4);
}

TEST(each_worker_is_a_process_and_reports_its_own_settings)
{
    write_classifier();
    assert_contains(run("fit spec.yaml --out a --ranks 3 --threads 3 trainer.deterministic=false").err,
                    "raise trainer.slices");
    for (int rank = 0; rank < 3; rank++) {
        assert_near(number_of(summary_field("a", text_of("workers.%d.rank", rank))), rank, 0);
        ck_assert_str_eq(summary_field("a", text_of("workers.%d.threads", rank)), "3");
        ck_assert_str_eq(summary_field("a", text_of("workers.%d.deterministic", rank)), "false");
        ck_assert_str_ne(summary_field("a", text_of("workers.%d.pid", rank)),
                         summary_field("a", text_of("workers.%d.pid", (rank + 1) % 3)));
    }
}

TEST(two_fits_at_once_give_what_each_gives_alone)
{
    write_classifier();
    pid_t first = start("\"$CVTRAIN\" fit spec.yaml --ranks 2 trainer.max_epochs=20"),
          second = start("\"$CVTRAIN\" fit spec.yaml --ranks 2 trainer.max_epochs=20");
    ck_assert_int_eq(finish(first).status, 0);
    ck_assert_int_eq(finish(second).status, 0);
    run("fit spec.yaml --out alone trainer.max_epochs=20");
    assert_same_run("alone", "runs/spec/1");
    assert_same_run("alone", "runs/spec/2");
}

typedef struct {
    pid_t supervisor, workers[3];
} job;

static job start_endless_job(const char *options)
{
    write_classifier();
    job j = {start(text_of("exec \"$CVTRAIN\" fit spec.yaml --out a --ranks 3 trainer.max_epochs=1e9 %s", options))};
    wait_for_file("a/last.safetensors");
    for (int rank = 0; rank < 3; rank++)
        j.workers[rank] = (pid_t)number_of(summary_field("a", text_of("workers.%d.pid", rank)));
    return j;
}

/* Returns the last line of its messages. */
static const char *assert_ends(job j, int status)
{
    outcome done = finish(j.supervisor);
    ck_assert_msg(done.status == status, "exit %d: %.1500s", done.status, done.err);
    for (int rank = 0; rank < 3; rank++)
        assert_gone_soon(j.workers[rank]);
    const char *line = memrchr(done.err, '\n', cv_max(strlen(done.err), 1) - 1);
    return line ? line + 1 : done.err;
}

TEST_EACH(a_dead_worker_ends_the_run_and_is_named, 3)
{
    job j = start_endless_job("");
    kill(j.workers[i], SIGKILL);
    assert_contains(assert_ends(j, 1), text_of("rank %d (pid %d) was killed by signal 9", i, j.workers[i]));
    ck_assert_str_eq(summary_field("a", "status"), "failed");
    run("eval a/last.safetensors");
}

TEST(a_frozen_worker_ends_the_run_and_is_named)
{
    job j = start_endless_job("trainer.timeout=3");
    kill(j.workers[1], SIGSTOP);
    assert_contains(assert_ends(j, 1), text_of("rank 1 (pid %d) has been silent for 3 seconds", j.workers[1]));
}

TEST(a_dead_supervisor_takes_its_workers_with_it)
{
    job j = start_endless_job("");
    kill(j.workers[2], SIGSTOP);
    kill(j.supervisor, SIGKILL);
    assert_ends(j, -SIGKILL);
}

TEST(a_job_suspended_whole_is_not_taken_for_frozen)
{
    job j = start_endless_job("trainer.timeout=3");
    kill(-j.supervisor, SIGSTOP);
    sleep(4);
    kill(-j.supervisor, SIGCONT);
    kill(j.supervisor, SIGTERM);
    assert_ends(j, 128 + SIGTERM);
}

TEST(a_second_interrupt_does_not_wait_for_the_step)
{
    job j = start_endless_job("");
    kill(j.workers[1], SIGSTOP);
    for (int k = 0; k < 2; k++) {
        usleep(300000);
        kill(-j.supervisor, SIGINT);
    }
    assert_contains(assert_ends(j, 128 + SIGINT), "stopped at once");
    ck_assert_str_eq(summary_field("a", "status"), "interrupted");
}

/* The first signal to arrive is the one that the run ends with. */
TEST(a_hang_up_under_nohup_is_ignored)
{
    signal(SIGHUP, SIG_IGN);
    job j = start_endless_job("");

    kill(-j.supervisor, SIGHUP);
    usleep(200000);
    kill(j.supervisor, SIGTERM);

    assert_ends(j, 128 + SIGTERM);
}

TEST(two_runs_cannot_write_one_folder)
{
    job j = start_endless_job("");
    assert_contains(refusal("fit spec.yaml --out a --resume"), "a is in use by another run");

    /* Only a lock on a regular file reaches other hosts. */
    int lock = open("a/run.lock", O_RDWR);
    ck_assert_int_ge(lock, 0);
    ck_assert_int_eq(flock(lock, LOCK_EX | LOCK_NB), -1);

    kill(j.supervisor, SIGTERM);
    assert_ends(j, 128 + SIGTERM);
}

/* Seven slices make subtrees of every size, and the last batch leaves some empty. */
TEST_EACH(a_wide_layer_adds_the_same_tree_on_any_ranks, 2)
{
    write_file("spec.yaml", text_of("{data: {train: {type: synthetic, task: gaussian, samples: 23, shape: [9], dtype: "
                                    "%s}, batch_size: 20}, model: {layers: [{type: linear, out_features: 370, repeat: "
                                    "2}]}, loss: {type: mse, target: 1}, trainer: {slices: 7}}",
                                    i ? "real" : "complex"));
    run("fit spec.yaml --out 1 --threads 2");
    for (int ranks = 2; ranks <= 8; ranks += 3) {
        run("fit spec.yaml --out %d --ranks %d", ranks, ranks);
        assert_same_run("1", text_of("%d", ranks));
    }
}
