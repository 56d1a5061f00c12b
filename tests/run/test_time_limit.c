/* trainer.max_time */
#include "base/os/clock.h"
#include "support/lab.h"

#define NO_TIME "trainer.max_time=00:00:00"

/* Each of the two epochs has two steps and a validation of two batches. */
TEST(each_command_gets_further_however_short_the_limit)
{
    write_classifier();
    const char *fit = "fit spec.yaml trainer.max_epochs=2 trainer.limit_train_batches=2";
    run("%s --out whole trainer.max_time=1:00:00:00", fit);
    const struct {
        const char *status;
        int steps, rows;
    } ends[] = {
        {"out_of_time", 1, 0}, {"out_of_time", 2, 0}, {"out_of_time", 2, 1},
        {"out_of_time", 3, 1}, {"out_of_time", 4, 1}, {"completed", 4, 2},
    };

    for (int k = 0; k < CV_COUNT(ends); k++) {
        run("%s --out cut --resume --ranks %d " NO_TIME, fit, 1 + k % 2);

        ck_assert_str_eq(summary_field("cut", "status"), ends[k].status);
        ck_assert_int_eq((int)summary_number("cut", "steps"), ends[k].steps);
        ck_assert_int_eq(logged_rows("cut"), ends[k].rows);
    }

    assert_same_run("whole", "cut");
    ck_assert_str_eq(summary_field("whole", "status"), "completed");
}

TEST(a_run_with_no_work_left_is_complete_though_it_is_late)
{
    write_classifier();

    run("fit spec.yaml --out a trainer.max_steps=1 trainer.limit_val_batches=0 " NO_TIME);

    ck_assert_str_eq(summary_field("a", "status"), "completed");
}

TEST(a_time_limit_alone_leaves_the_epochs_unlimited)
{
    write_classifier();

    outcome done = run("fit spec.yaml --out a trainer.limit_train_batches=1 trainer.limit_val_batches=0 " NO_TIME);

    ck_assert_int_eq(logged_rows("a"), 1);
    assert_contains(done.out, "out of time after 1 epoch");
    assert_contains(done.out, "--resume");
}

TEST(a_duration_has_hours_minutes_and_seconds_and_may_have_days)
{
    double seconds = 0;

    ck_assert(cv_duration_parse("48:09:08", &seconds));
    assert_near(seconds, 48 * 3600 + 9 * 60 + 8, 0);

    ck_assert(cv_duration_parse("02:03:00:01", &seconds));
    assert_near(seconds, 51 * 3600 + 1, 0);
}

TEST(any_other_duration_is_refused)
{
    write_classifier();
    const char *const durations[] = {"10:00", "600", "00:60:00", "1:1:1:1:1", "1-00:00:00", "1::00", "0:0:1.5", "[1]"};

    for (int k = 0; k < CV_COUNT(durations); k++)
        assert_contains(refusal("fit spec.yaml trainer.max_time=%s", durations[k]), "must be HH:MM:SS or DD:HH:MM:SS");
}
