/* The best checkpoint and early stopping, across stops. */
#include "support/lab.h"

/* With two steps to an epoch, w climbs from 0 towards 1, and passes the validation targets in the second epoch. */
static void write_overshooting_spec(float first_target, float second_target)
{
    write_reals("x.npy", "(2, 1)", 1, 1);
    write_reals("y.npy", "(2, 1)", first_target, second_target);
    write_weight("w.safetensors", "0.weight", "F32", (cv_shape){2, {1, 1}}, &(float){0});
    write_file("spec.yaml", "data:\n"
                            "  train: {x: x.npy, y: x.npy}\n"
                            "  val: {x: x.npy, y: y.npy}\n"
                            "  batch_size: 1\n"
                            "model:\n"
                            "  weights: w.safetensors\n"
                            "  layers: [{type: linear, out_features: 1, bias: false}]\n"
                            "loss: mse\n"
                            "optimizer: {type: sgd, lr: 0.1}\n"
                            "lr_scheduler: {type: step, step_size: 1, gamma: 0.9}\n"
                            "trainer: {max_epochs: 9}\n"
                            "early_stopping: {patience: 3}\n");
}

static void write_spec_that_is_best_after_epoch_2(void)
{
    write_overshooting_spec(0.45f, 0.65f);
}

/* Only a run that stops after step 3 validates there, so that best is provisional. */
static void write_spec_that_is_best_after_step_3(void)
{
    write_overshooting_spec(0.455f, 0.455f);
}

TEST(patience_schedule_and_best_value_survive_a_stop)
{
    write_spec_that_is_best_after_epoch_2();
    run("fit spec.yaml --out whole");
    run("fit spec.yaml --out two trainer.max_epochs=2");

    run("fit spec.yaml --out cut --ranks 2 trainer.max_epochs=3");
    run("fit spec.yaml --out cut --ranks 2 --resume");

    assert_same_run("whole", "cut");
    ck_assert_str_eq(summary_field("cut", "status"), "early_stopped");
    ck_assert_int_eq(logged_rows("cut"), 5);
    ck_assert(same_file("cut/best.safetensors", "two/last.safetensors"));
}

TEST(resuming_a_run_that_stopped_early_trains_no_further)
{
    write_spec_that_is_best_after_epoch_2();
    run("fit spec.yaml --out a");
    shell("cp -R a before");

    run("fit spec.yaml --out a --resume");

    assert_same_run("before", "a");
    ck_assert_str_eq(summary_field("a", "metrics.epoch"), "5");
}

TEST(a_provisional_best_gives_way_to_the_settled_one)
{
    write_spec_that_is_best_after_step_3();
    run("fit spec.yaml --out whole");
    run("fit spec.yaml --out cut trainer.max_steps=3");
    ck_assert(same_file("cut/best.safetensors", "cut/last.safetensors"));

    /* A glob leaves hidden files out, so a run folder may have none. */
    ck_assert_str_eq(try_shell("find cut -name '.*'").out, "");
    shell("mkdir copy && cp -R cut/* copy");

    run("fit spec.yaml --out elsewhere --resume-from cut/last.safetensors");
    run("fit spec.yaml --out copy --resume");
    run("fit spec.yaml --out cut --resume");

    assert_same_run("whole", "elsewhere");
    assert_same_run("whole", "copy");
    assert_same_run("whole", "cut");
}

TEST(a_settled_best_that_an_earlier_release_hid_is_restored)
{
    write_spec_that_is_best_after_step_3();
    run("fit spec.yaml --out first trainer.max_epochs=1");
    run("fit spec.yaml --out cut trainer.max_steps=3");
    ck_assert_int_eq(rename("cut/settled-best.safetensors", "cut/.settled-best.safetensors"), 0);

    run("fit spec.yaml --out cut --resume trainer.max_steps=3");

    ck_assert(same_file("cut/settled-best.safetensors", "first/best.safetensors"));
    ck_assert(!cv_file_exists("cut/.settled-best.safetensors"));
}

/* The highest training loss is that of epoch 1, so that is the best checkpoint, and it has had no validation. */
TEST(a_run_cannot_be_shortened_to_end_on_an_epoch_that_was_not_validated)
{
    write_spec_that_is_best_after_epoch_2();
    const char *fit = "fit spec.yaml optimizer.lr=0.3 trainer.check_val_every_n_epoch=2"
                      " checkpoint.monitor=train_loss checkpoint.mode=max";
    run("%s --out a trainer.max_epochs=4", fit);

    const char *message = refusal("%s --out b --resume-from a/best.safetensors trainer.max_epochs=1", fit);

    assert_contains(message, "must be at least 2");
}
