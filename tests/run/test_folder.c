/* The run folder: its log, saves that fail, damaged files, and files that are not the run's own. */
#include "support/lab.h"

TEST(limits_and_validation_intervals_shape_the_log)
{
    write_classifier();

    run("fit spec.yaml --out a trainer.max_epochs=3 trainer.check_val_every_n_epoch=2"
        " trainer.limit_train_batches=0.7 trainer.limit_val_batches=1");

    ck_assert(isnan(logged("a", 1, "val_loss")));
    assert_near(logged("a", 2, "val_samples"), 16, 0);
    assert_near(logged("a", 3, "val_samples"), 16, 0);
    assert_near(logged("a", 3, "step"), 6, 0);
}

TEST(a_limit_of_one_point_zero_is_a_whole_split_and_zero_is_none_of_it)
{
    write_classifier();

    run("fit spec.yaml --out a trainer.limit_train_batches=1.0 trainer.limit_val_batches=0");

    assert_near(logged("a", 1, "train_samples"), 37, 0);
    assert_lacks(read_file("a/metrics.csv", NULL), "val_");
}

static const char *temporary_files(void)
{
    return try_shell("find a -name '*.tmp'").out;
}

TEST(resuming_removes_what_a_killed_save_left_and_nothing_else)
{
    write_classifier();
    run("fit spec.yaml --out a");
    write_file("a/last.safetensors.0123456789abcdef.tmp", "half");
    write_file("a/best.safetensors.tmp", "half");
    write_file("a/last.safetensors.mine.tmp", "a user's");

    run("fit spec.yaml --out a --resume");

    ck_assert_str_eq(temporary_files(), "a/last.safetensors.mine.tmp\n");
}

TEST(a_damaged_checkpoint_is_named_and_never_used)
{
    write_classifier();
    run("fit spec.yaml --out a");

    flip_bit("a/last.safetensors", -9);
    assert_contains(refusal("fit spec.yaml --out a --resume"), "a/last.safetensors is damaged: its checksum");
    assert_contains(refusal("fit spec.yaml --out b model.weights=a/last.safetensors"), "is damaged");

    cut_file("a/last.safetensors", 100);
    assert_contains(refusal("eval a/last.safetensors"), "cut short");
}

/* A checkpoint is larger than these 8 KB. */
#define FIT_WITH_SMALL_FILES "ulimit -f 8; \"$CVTRAIN\" fit spec.yaml --out a --ranks 2"

TEST(a_save_that_cannot_be_written_leaves_the_last_checkpoint_to_resume)
{
    write_classifier();
    run("fit spec.yaml --out untouched");
    run("fit spec.yaml --out a");

    outcome done = try_shell(FIT_WITH_SMALL_FILES " --resume trainer.max_epochs=3");

    assert_status(done, 1);
    assert_contains(done.err, "cannot write a/last.safetensors: File too large");
    ck_assert_str_eq(temporary_files(), "");
    ck_assert(same_file("a/last.safetensors", "untouched/last.safetensors"));
    ck_assert_str_eq(summary_field("a", "status"), "failed");

    run("fit spec.yaml --out a --resume trainer.max_epochs=3");
    run("fit spec.yaml --out untouched --resume trainer.max_epochs=3");

    assert_same_run("untouched", "a");
}

TEST(a_limit_on_file_size_stops_the_save_and_not_the_start)
{
    write_classifier();

    outcome done = try_shell(FIT_WITH_SMALL_FILES);

    assert_status(done, 1);
    assert_contains(done.err, "cannot write a/last.safetensors: File too large");
}

TEST(a_folder_that_cannot_be_made_is_refused)
{
    write_classifier();

    assert_contains(refusal("fit spec.yaml --out spec.yaml/run"), "spec.yaml/run: Not a directory");
}

TEST(a_users_file_with_the_name_of_the_log_is_not_overwritten)
{
    write_classifier();
    write_file("metrics.csv", "mine");

    const char *message = refusal("fit spec.yaml --out .");

    assert_contains(message, "would overwrite ./metrics.csv");
    ck_assert_str_eq(read_file("metrics.csv", NULL), "mine");
    ck_assert(!cv_file_exists("run.lock"));
}

TEST(a_stray_checkpoint_adopts_nothing_from_the_run_beside_it)
{
    write_classifier();
    run("fit spec.yaml --out mine");
    run("fit spec.yaml --out theirs trainer.max_epochs=2 data.val.samples=7");
    ck_assert_int_eq(rename("mine/last.safetensors", "theirs/stray.safetensors"), 0);

    outcome evaluation = run("eval theirs/stray.safetensors --json");
    outcome resumed = run("fit spec.yaml --out next --resume-from theirs/stray.safetensors trainer.max_epochs=2");

    ck_assert_str_eq(field(evaluation.out, "samples"), "19");
    assert_contains(resumed.err, "lacks them");
    ck_assert_int_eq(logged_rows("next"), 1);
}

TEST(a_best_checkpoint_alone_is_not_overwritten_by_another_run)
{
    write_classifier();
    run("fit spec.yaml --out a");
    ck_assert_int_eq(remove("a/last.safetensors"), 0);

    const char *message = refusal("fit spec.yaml --out a --resume seed=4");

    assert_contains(message, "a/best.safetensors: seed is 4 now");
}
