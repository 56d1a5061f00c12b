/* However a run stops, resuming it gives the unbroken run. */
#include "support/lab.h"

#include <signal.h>
#include <unistd.h>

static void write_sharded_spec(void)
{
    write_file("spec.yaml", "data: {train: &all {x: x*.npy, y: y*.npy}, val: *all, batch_size: 2}\n"
                            "model: {layers: [{type: linear, out_features: 5}, batch_norm, cardioid, {type: linear, "
                            "out_features: 3}, abs]}\n"
                            "loss: cross_entropy\nmetrics: [accuracy, auroc]\noptimizer: {type: adam, lr: 0.05}\n"
                            "lr_scheduler: {type: step, step_size: 2, gamma: 0.7}\ntrainer: {max_epochs: 3}\n");
}

TEST_EACH(any_shards_layout_and_stopping_step_give_the_unbroken_run, 24)
{
    int sizes[6] = {0}, files = draw_between(1, 6), total = 0, batch = draw_between(1, 12);
    for (int file = 0; file < files; file++)
        total += sizes[file] = file && draw_between(0, 3) == 0 ? 0 : draw_between(1, 25);
    write_shards(sizes, files);
    write_sharded_spec();
    int slices = draw_between(1, batch), buffer = draw_between(1, 20), group = draw_between(1, 3),
        period = draw_between(1, 2);
    const char *fit = text_of("fit spec.yaml data.batch_size=%d trainer.slices=%d data.shuffle_buffer=%d "
                              "data.sharding=%s trainer.accumulate_grad_batches=%d "
                              "trainer.check_val_every_n_epoch=%d",
                              batch, slices, buffer, i % 2 ? "by_file" : "global", group, period);
    run("%s --out whole --ranks 1 --threads 1", fit);
    for (int epoch = 1; epoch <= 3; epoch++)
        assert_near(logged("whole", epoch, "train_samples"), total, 0);
    assert_near(logged("whole", 3, "val_samples"), total, 0);
    int steps = (int)logged("whole", 3, "step"), stop = 1;
    for (int piece = 0; piece < 3; piece++) {
        int ranks = draw_between(1, 4), threads = draw_between(1, 3);
        stop = draw_between(stop, steps);
        run("%s --out cut --resume --ranks %d --threads %d trainer.max_steps=%s", fit, ranks, threads,
            piece < 2 ? text_of("%d", stop) : "null");
    }
    assert_same_run("whole", "cut");
}

static const int warnings[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};

/* Each goes to the supervisor alone, and then to its whole group. */
TEST_EACH(a_signal_saves_a_whole_step, 2 * CV_COUNT(warnings))
{
    int number = warnings[i % CV_COUNT(warnings)];
    signal(SIGHUP, SIG_DFL); /* the tests themselves may run under nohup */
    write_classifier();
    /* Half of the cases spend nearly all their time in validation. */
    const char *fit = text_of("fit spec.yaml data.%s.samples=600", i % 2 ? "train" : "val");
    pid_t pid = start(text_of("exec \"$CVTRAIN\" %s --out cut --ranks 4 trainer.max_epochs=1e9", fit));
    wait_for_file("cut/last.safetensors");
    usleep(1000 * draw_between(0, 10));
    kill(i < CV_COUNT(warnings) ? pid : -pid, number);
    ck_assert_int_eq(finish(pid).status, 128 + number);
    ck_assert_int_eq(kill(-pid, 0), -1);
    ck_assert_str_eq(summary_field("cut", "status"), "interrupted");
    int epochs = logged_rows("cut") + 2;
    run("%s --out cut --resume --ranks 3 trainer.max_epochs=%d", fit, epochs);
    run("%s --out whole trainer.max_epochs=%d", fit, epochs);
    assert_same_run("whole", "cut");
}

TEST_EACH(a_kill_at_any_moment_leaves_a_checkpoint_to_resume, 6)
{
    write_classifier();
    pid_t pid =
        start("exec \"$CVTRAIN\" fit spec.yaml --out cut --ranks 2 trainer.max_epochs=1e9 checkpoint.every_n_steps=1");
    wait_for_file("cut/last.safetensors");
    usleep(draw_between(0, 30000));
    kill(-pid, SIGKILL);
    finish(pid);
    int epochs = logged_rows("cut") + 2;
    run("fit spec.yaml --out cut --resume trainer.max_epochs=%d", epochs);
    run("fit spec.yaml --out whole trainer.max_epochs=%d", epochs);
    assert_same_run("whole", "cut");
}

/* w climbs from 0 towards 1, passing the validation target in the second epoch. */
static void write_overshooting_spec(void)
{
    write_reals("x.npy", "(2, 1)", 1, 1);
    write_reals("y.npy", "(2, 1)", 0.45f, 0.65f);
    write_weight("w.safetensors", "0.weight", "F32", (cv_shape){2, {1, 1}}, &(float){0});
    write_file("spec.yaml",
               "data: {train: {x: x.npy, y: x.npy}, val: {x: x.npy, y: y.npy}, batch_size: 1}\n"
               "model: {weights: w.safetensors, layers: [{type: linear, out_features: 1, bias: false}]}\nloss: mse\n"
               "optimizer: {type: sgd, lr: 0.1}\nlr_scheduler: {type: step, step_size: 1, gamma: 0.9}\n"
               "trainer: {max_epochs: 9}\nearly_stopping: {patience: 3}\n");
}

TEST(patience_schedule_and_best_value_survive_a_stop)
{
    write_overshooting_spec();
    run("fit spec.yaml --out whole");
    run("fit spec.yaml --out two trainer.max_epochs=2");
    run("fit spec.yaml --out cut trainer.max_epochs=3 --ranks 2");
    run("fit spec.yaml --out cut --resume --ranks 2");
    assert_same_run("whole", "cut");
    ck_assert_str_eq(summary_field("cut", "status"), "early_stopped");
    ck_assert_int_eq(logged_rows("cut"), 5);
    ck_assert(same_file("cut/best.safetensors", "two/last.safetensors"));
    run("fit spec.yaml --out cut --resume");
    assert_same_run("whole", "cut");
    ck_assert_str_eq(summary_field("cut", "metrics.epoch"), "5");
}

TEST(a_provisional_best_gives_way_to_the_settled_one)
{
    write_overshooting_spec();
    write_reals("y.npy", "(2, 1)", 0.455f, 0.455f); /* nearest to the middle of the second epoch */
    run("fit spec.yaml --out whole");
    run("fit spec.yaml --out cut trainer.max_steps=3");
    ck_assert(same_file("cut/best.safetensors", "cut/last.safetensors"));
    run("fit spec.yaml --out elsewhere --resume-from cut/last.safetensors");
    shell("mkdir copy && cp -R cut/* copy");
    ck_assert_str_eq(finish(start("find cut -name '.*'")).out, "");
    run("fit spec.yaml --out copy --resume");
    run("fit spec.yaml --out cut --resume");
    assert_same_run("whole", "cut");
    assert_same_run("whole", "copy");
    assert_same_run("whole", "elsewhere");
}

TEST(a_settled_best_that_an_earlier_release_hid_is_restored)
{
    write_overshooting_spec();
    write_reals("y.npy", "(2, 1)", 0.455f, 0.455f);
    run("fit spec.yaml --out first trainer.max_epochs=1");
    run("fit spec.yaml --out cut trainer.max_steps=3");
    ck_assert_int_eq(rename("cut/settled-best.safetensors", "cut/.settled-best.safetensors"), 0);

    run("fit spec.yaml --out cut --resume trainer.max_steps=3");

    ck_assert(same_file("cut/settled-best.safetensors", "first/best.safetensors"));
    ck_assert(!cv_file_exists("cut/.settled-best.safetensors"));
}

TEST(resuming_removes_what_a_killed_save_left_and_nothing_else)
{
    write_classifier();
    run("fit spec.yaml --out a");
    write_file("a/last.safetensors.0123456789abcdef.tmp", "half");
    write_file("a/best.safetensors.tmp", "half");
    write_file("a/last.safetensors.mine.tmp", "a user's");

    run("fit spec.yaml --out a --resume");

    ck_assert_str_eq(finish(start("find a -name '*.tmp'")).out, "a/last.safetensors.mine.tmp\n");
}

/* The source is too large to be checked before training, and the last rank meets the bad row. That is then
 * corrected in place, or removed. */
TEST_EACH(a_bad_validation_row_does_not_cost_the_epoch, 4)
{
    enum { ROWS = 1100, LENGTH = 4096 };
    float *x = scratch(sizeof(float) * ROWS * LENGTH);
    write_npy("train.npy", "<f4", "(8, 4096)", x, sizeof(float) * 8 * LENGTH);
    x[(size_t)(ROWS - 1) * LENGTH] = NAN;
    write_npy("val.npy", "<f4", "(1100, 4096)", x, sizeof(float) * ROWS * LENGTH);
    write_file("spec.yaml", "{data: {train: {x: train.npy}, val: {x: val.npy}}, loss: {type: mse, target: 1},"
                            " model: {layers: [{type: linear, out_features: 1}]}}");

    const char *message = refusal("fit spec.yaml --out cut --ranks %d", i % 2 ? 3 : 1);
    assert_contains(message, "val.npy: row 1099 holds a NaN");
    assert_contains(message, "is saved for --resume");

    size_t rows = i < 2 ? ROWS : ROWS - 1;
    x[(size_t)(ROWS - 1) * LENGTH] = 0;
    write_npy("val.npy", "<f4", text_of("(%zu, 4096)", rows), x, sizeof(float) * rows * LENGTH);
    assert_contains(run("fit spec.yaml --out cut --resume").err, "after step 1");
    run("fit spec.yaml --out whole");
    assert_same_run("whole", "cut");
}

TEST(validation_data_may_change_only_until_it_has_been_used)
{
    write_shards((int[]){9, 5, 6}, 3);
    write_file("spec.yaml", "{data: {train: {x: train.npy}, val: {x: val.npy}}, loss: {type: mse, target: 1},"
                            " model: {layers: [{type: linear, out_features: 1}]},"
                            " trainer: {max_epochs: 3, check_val_every_n_epoch: 3}}");
    shell("cp x0.npy train.npy && cp x1.npy val.npy");
    run("fit spec.yaml --out early trainer.max_steps=2");
    run("fit spec.yaml --out late");

    shell("cp x2.npy val.npy");
    run("fit spec.yaml --out whole");
    run("fit spec.yaml --out next --resume-from early/last.safetensors");
    assert_same_run("whole", "next");
    assert_contains(refusal("fit spec.yaml --out late --resume"), "differ, in size or content");

    shell("cp x2.npy train.npy");
    assert_contains(refusal("fit spec.yaml --out early --resume"), "differ, in size or content");
}

TEST(a_change_that_shapes_the_result_is_refused_by_key)
{
    write_shards((int[]){9}, 1);
    write_sharded_spec();
    run("fit spec.yaml --out a");
    run("fit spec.yaml --out kept");
    assert_contains(refusal("fit spec.yaml --out a --resume optimizer.lr=0.1"),
                    "optimizer.lr is 0.1 now, but was 0.05");
    assert_contains(refusal("fit spec.yaml --out a --resume model.layers.0.out_features=6"),
                    "model.layers.0.out_features");
    assert_contains(refusal("fit spec.yaml --out a --resume trainer.gradient_clip_val=1"),
                    "gradient_clip_val is 1 now, but was nothing");
    assert_contains(refusal("fit spec.yaml --out a --resume trainer.max_epochs=2"), "must be at least 3");
    assert_contains(refusal("fit spec.yaml --out a"), "already holds a run");
    write_shards((int[]){9}, 1);
    assert_contains(refusal("fit spec.yaml --out a --resume"), "differ, in size or content");
    assert_same_run("kept", "a");
}

TEST(data_that_has_moved_is_known_by_its_fingerprint)
{
    write_shards((int[]){9}, 1);
    write_sharded_spec();
    run("fit spec.yaml --out whole");
    run("fit spec.yaml --out cut trainer.max_steps=7");
    rename("x0.npy", "moved.npy");
    run("fit spec.yaml --out cut --resume data.train.x=moved.npy data.val.x=moved.npy");
    ck_assert_str_eq(summary_field("cut", "digest"), summary_field("whole", "digest"));
    assert_contains(refusal("eval whole/last.safetensors"), "if the data has moved");
    run("eval whole/last.safetensors data.val.x=moved.npy");
}

TEST(a_damaged_checkpoint_is_named_and_never_used)
{
    size_t size;
    write_classifier();
    run("fit spec.yaml --out a");
    char *bytes = (char *)read_file("a/last.safetensors", &size);
    bytes[size - 9] ^= 1;
    write_bytes("a/last.safetensors", bytes, size);
    assert_contains(refusal("fit spec.yaml --out a --resume"), "a/last.safetensors is damaged: its checksum");
    assert_contains(refusal("fit spec.yaml --out b model.weights=a/last.safetensors"), "is damaged");
    write_bytes("a/last.safetensors", bytes, size - 100);
    assert_contains(refusal("eval a/last.safetensors"), "cut short");
}

TEST(a_save_that_cannot_be_written_leaves_the_last_checkpoint)
{
    write_classifier();
    run("fit spec.yaml --out kept");
    run("fit spec.yaml --out a");
    outcome done =
        finish(start("ulimit -f 8; \"$CVTRAIN\" fit spec.yaml --out a --resume --ranks 2 trainer.max_epochs=3"));
    ck_assert_int_eq(done.status, 1);
    assert_contains(done.err, "cannot write a/last.safetensors: File too large");
    ck_assert_str_eq(finish(start("find a -name '*.tmp'")).out, "");
    ck_assert(same_file("a/last.safetensors", "kept/last.safetensors"));
    ck_assert_str_eq(summary_field("a", "status"), "failed");
    run("fit spec.yaml --out a --resume trainer.max_epochs=3");
    run("fit spec.yaml --out kept --resume trainer.max_epochs=3");
    assert_same_run("kept", "a");
}

TEST(a_limit_on_file_size_stops_the_save_and_not_the_start)
{
    write_classifier();
    outcome done = finish(start("ulimit -f 8; \"$CVTRAIN\" fit spec.yaml --out a --ranks 2"));
    ck_assert_int_eq(done.status, 1);
    assert_contains(done.err, "cannot write a/last.safetensors: File too large");
}

TEST(a_folder_that_is_unusable_or_someone_elses_is_refused_before_training)
{
    write_classifier();
    assert_contains(refusal("fit spec.yaml --out spec.yaml/run"), "spec.yaml/run: Not a directory");
    write_file("metrics.csv", "mine");
    assert_contains(refusal("fit spec.yaml --out ."), "would overwrite ./metrics.csv");
    ck_assert_str_eq(read_file("metrics.csv", NULL), "mine");
    ck_assert(!cv_file_exists("run.lock"));
}

TEST(a_run_cannot_be_shortened_to_end_on_an_epoch_that_was_not_validated)
{
    write_overshooting_spec();
    const char *fit = "fit spec.yaml trainer.check_val_every_n_epoch=2 checkpoint.monitor=train_loss optimizer.lr=0.3";
    run("%s --out a trainer.max_epochs=4 checkpoint.mode=max", fit);
    assert_contains(
        refusal("%s --out b --resume-from a/best.safetensors trainer.max_epochs=1 checkpoint.mode=max", fit),
        "must be at least 2");
}

TEST(another_runs_files_are_neither_adopted_nor_overwritten)
{
    write_classifier();
    run("fit spec.yaml --out mine");
    run("fit spec.yaml --out theirs trainer.max_epochs=2 data.val.samples=7");
    rename("mine/last.safetensors", "theirs/stray.safetensors");
    ck_assert_str_eq(field(run("eval theirs/stray.safetensors --json").out, "samples"), "19");
    assert_contains(run("fit spec.yaml --out next --resume-from theirs/stray.safetensors trainer.max_epochs=2").err,
                    "lacks them");
    ck_assert_int_eq(logged_rows("next"), 1);
    assert_contains(refusal("fit spec.yaml --out mine --resume seed=4"), "mine/best.safetensors: seed is 4 now");
}
