/* However a run stops, resuming it gives the unbroken run; and what would give another run is refused. */
#include "support/lab.h"

#include <signal.h>
#include <unistd.h>

enum { EPOCHS = 3 };

static void write_sharded_spec(void)
{
    write_file("spec.yaml", "data: {train: &all {x: x*.npy, y: y*.npy}, val: *all, batch_size: 2}\n"
                            "model:\n"
                            "  layers:\n"
                            "    - {type: linear, out_features: 5}\n"
                            "    - batch_norm\n"
                            "    - cardioid\n"
                            "    - {type: linear, out_features: 3}\n"
                            "    - abs\n"
                            "loss: cross_entropy\n"
                            "metrics: [accuracy, auroc]\n"
                            "optimizer: {type: adam, lr: 0.05}\n"
                            "lr_scheduler: {type: step, step_size: 2, gamma: 0.7}\n"
                            "trainer: {max_epochs: 3}\n");
}

/* A quarter of those after the first are empty. Returns how many samples they hold. */
static int write_drawn_shards(int count)
{
    int *sizes = scratch(count * sizeof(int));
    int samples = 0;
    for (int shard = 0; shard < count; shard++) {
        bool is_empty = shard > 0 && draw_between(0, 3) == 0;
        sizes[shard] = is_empty ? 0 : draw_between(1, 25);
        samples += sizes[shard];
    }

    write_shards(sizes, count);
    return samples;
}

static const char *draw_fit_command(const char *sharding, int batch_size)
{
    const char *fit = text_of("fit spec.yaml data.sharding=%s data.batch_size=%d", sharding, batch_size);
    fit = text_of("%s trainer.slices=%d", fit, draw_between(1, batch_size));
    fit = text_of("%s data.shuffle_buffer=%d", fit, draw_between(1, 20));
    fit = text_of("%s trainer.accumulate_grad_batches=%d", fit, draw_between(1, 3));
    return text_of("%s trainer.check_val_every_n_epoch=%d", fit, draw_between(1, 2));
}

/* Stops twice, and has other ranks and threads each time. */
static void fit_in_three_pieces(const char *fit, int steps)
{
    enum { PIECES = 3 };

    int stop = 1;
    for (int piece = 1; piece <= PIECES; piece++) {
        int ranks = draw_between(1, 4);
        int threads = draw_between(1, 3);
        stop = draw_between(stop, steps);

        const char *max_steps = piece == PIECES ? "null" : text_of("%d", stop);
        run("%s --out cut --resume --ranks %d --threads %d trainer.max_steps=%s", fit, ranks, threads, max_steps);
    }
}

static const char *const shardings[] = {"global", "by_file"};

TEST_REPEATED_CASES(any_shards_layout_and_stopping_step_give_the_unbroken_run, shardings, 12)
{
    int shards = draw_between(1, 6);
    int batch_size = draw_between(1, 12);
    int samples = write_drawn_shards(shards);
    write_sharded_spec();
    const char *fit = draw_fit_command(given, batch_size);
    run("%s --out whole --ranks 1 --threads 1", fit);

    fit_in_three_pieces(fit, (int)logged("whole", EPOCHS, "step"));

    assert_same_run("whole", "cut");
    for (int epoch = 1; epoch <= EPOCHS; epoch++)
        assert_near(logged("whole", epoch, "train_samples"), samples, 0);
    assert_near(logged("whole", EPOCHS, "val_samples"), samples, 0);
}

static const struct {
    const char *name;
    int number;
    bool goes_to_group;     /* and not to the supervisor alone */
    const char *long_split; /* in which the run spends nearly all its time */
} signals[] = {
    {.name = "SIGINT", .number = SIGINT, .long_split = "val"},
    {.name = "SIGTERM", .number = SIGTERM, .long_split = "train"},
    {.name = "SIGHUP", .number = SIGHUP, .long_split = "val"},
    {.name = "SIGUSR1", .number = SIGUSR1, .long_split = "train"},
    {.name = "SIGUSR2", .number = SIGUSR2, .long_split = "val"},
    {.name = "SIGINT to all", .number = SIGINT, .goes_to_group = true, .long_split = "train"},
    {.name = "SIGTERM to all", .number = SIGTERM, .goes_to_group = true, .long_split = "val"},
    {.name = "SIGHUP to all", .number = SIGHUP, .goes_to_group = true, .long_split = "train"},
    {.name = "SIGUSR1 to all", .number = SIGUSR1, .goes_to_group = true, .long_split = "val"},
    {.name = "SIGUSR2 to all", .number = SIGUSR2, .goes_to_group = true, .long_split = "train"},
};

TEST_NAMED_CASES(a_signal_saves_a_whole_step, signals)
{
    signal(SIGHUP, SIG_DFL); /* the tests themselves may run under nohup */
    write_classifier();
    const char *fit = text_of("fit spec.yaml data.%s.samples=600", given.long_split);
    pid_t pid = start(text_of("exec \"$CVTRAIN\" %s --out cut --ranks 4 trainer.max_epochs=1e9", fit));
    wait_for_file("cut/last.safetensors");
    usleep(1000 * draw_between(0, 10));

    kill(given.goes_to_group ? -pid : pid, given.number);
    outcome done = finish(pid);

    assert_status(done, 128 + given.number);
    ck_assert_msg(kill(-pid, 0) == -1, "a process of the job is left");
    ck_assert_str_eq(summary_field("cut", "status"), "interrupted");
    assert_cut_run_resumes(fit, 3);
}

TEST_EACH(a_kill_at_any_moment_leaves_a_checkpoint_to_resume, 6)
{
    write_classifier();
    pid_t pid = start("exec \"$CVTRAIN\" fit spec.yaml --out cut --ranks 2"
                      " trainer.max_epochs=1e9 checkpoint.every_n_steps=1");
    wait_for_file("cut/last.safetensors");
    usleep(draw_between(0, 30000));

    kill(-pid, SIGKILL);
    finish(pid);

    assert_cut_run_resumes("fit spec.yaml", 1);
}

static void write_train_and_val_spec(void)
{
    write_file("spec.yaml", "data: {train: {x: train.npy}, val: {x: val.npy}}\n"
                            "model: {layers: [{type: linear, out_features: 1}]}\n"
                            "loss: {type: mse, target: 1}\n");
}

/* So many that the file is not checked before training. */
enum { VAL_ROWS = 1100, ROW_LENGTH = 4096 };

static const struct {
    const char *name;
    int ranks;
    int rows_when_mended;
} bad_last_rows[] = {
    {.name = "corrected, on one rank", .ranks = 1, .rows_when_mended = VAL_ROWS},
    {.name = "corrected, on three ranks", .ranks = 3, .rows_when_mended = VAL_ROWS},
    {.name = "removed, on one rank", .ranks = 1, .rows_when_mended = VAL_ROWS - 1},
    {.name = "removed, on three ranks", .ranks = 3, .rows_when_mended = VAL_ROWS - 1},
};

static void write_rows(const char *path, int rows, const float *numbers)
{
    write_array(path, "<f4", text_of("(%d, %d)", rows, ROW_LENGTH), numbers);
}

TEST_NAMED_CASES(a_bad_validation_row_does_not_cost_the_epoch, bad_last_rows)
{
    float(*x)[ROW_LENGTH] = scratch(VAL_ROWS * sizeof *x);
    x[VAL_ROWS - 1][0] = NAN;
    write_rows("train.npy", 8, *x);
    write_rows("val.npy", VAL_ROWS, *x);
    write_train_and_val_spec();

    const char *message = refusal("fit spec.yaml --out cut --ranks %d", given.ranks);

    assert_contains(message, "val.npy: row 1099 holds a NaN");
    assert_contains(message, "is saved for --resume");

    x[VAL_ROWS - 1][0] = 0;
    write_rows("val.npy", given.rows_when_mended, *x);
    outcome resumed = run("fit spec.yaml --out cut --resume");
    run("fit spec.yaml --out whole");

    assert_contains(resumed.err, "after step 1");
    assert_same_run("whole", "cut");
}

/* Three steps, and validation only after the last. */
#define FIT_VALIDATING_LATE "fit spec.yaml trainer.max_epochs=3 trainer.check_val_every_n_epoch=3"

static void write_data_with_a_spare_file(void)
{
    write_shards((int[]){9, 5, 6}, 3);
    shell("mv x0.npy train.npy && mv x1.npy val.npy && mv x2.npy spare.npy");
    write_train_and_val_spec();
}

TEST(validation_data_may_change_until_it_has_been_used)
{
    write_data_with_a_spare_file();
    run(FIT_VALIDATING_LATE " --out early trainer.max_steps=2");
    shell("cp spare.npy val.npy");

    run(FIT_VALIDATING_LATE " --out next --resume-from early/last.safetensors");

    run(FIT_VALIDATING_LATE " --out whole");
    assert_same_run("whole", "next");
}

static const struct {
    const char *name, *max_steps, *file;
} used_files[] = {
    {.name = "validation data at the end", .max_steps = "null", .file = "val.npy"},
    {.name = "training data before any validation", .max_steps = "2", .file = "train.npy"},
};

TEST_NAMED_CASES(data_that_has_been_used_may_not_change, used_files)
{
    write_data_with_a_spare_file();
    run(FIT_VALIDATING_LATE " --out a trainer.max_steps=%s", given.max_steps);

    shell(text_of("cp spare.npy %s", given.file));

    assert_contains(refusal(FIT_VALIDATING_LATE " --out a --resume"), "differ, in size or content");
}

TEST(a_change_that_shapes_the_result_is_refused_and_leaves_the_run_alone)
{
    write_shards((int[]){9}, 1);
    write_sharded_spec();
    run("fit spec.yaml --out a");
    run("fit spec.yaml --out untouched");
    const char *resume = "fit spec.yaml --out a --resume";

    assert_contains(refusal("%s optimizer.lr=0.1", resume), "optimizer.lr is 0.1 now, but was 0.05");
    assert_contains(refusal("%s model.layers.0.out_features=6", resume), "model.layers.0.out_features");
    assert_contains(refusal("%s trainer.gradient_clip_val=1", resume), "gradient_clip_val is 1 now, but was nothing");
    assert_contains(refusal("%s trainer.max_epochs=2", resume), "must be at least 3");
    assert_contains(refusal("fit spec.yaml --out a"), "already holds a run");

    write_shards((int[]){9}, 1); /* other numbers, in files of the same size */
    assert_contains(refusal("%s", resume), "differ, in size or content");

    assert_same_run("untouched", "a");
}

TEST(data_that_has_moved_is_known_by_its_fingerprint)
{
    write_shards((int[]){9}, 1);
    write_sharded_spec();
    run("fit spec.yaml --out whole");
    run("fit spec.yaml --out cut trainer.max_steps=7");
    ck_assert_int_eq(rename("x0.npy", "moved.npy"), 0);

    run("fit spec.yaml --out cut --resume data.train.x=moved.npy data.val.x=moved.npy");

    ck_assert_str_eq(summary_field("cut", "digest"), summary_field("whole", "digest"));
    assert_contains(refusal("eval whole/last.safetensors"), "if the data has moved");
    run("eval whole/last.safetensors data.val.x=moved.npy");
}
