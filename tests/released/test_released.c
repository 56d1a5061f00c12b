/* What a release wrote must open in every later one. Each format's folder has a run of the same spec on the same data,
 * and the numbers here are those that the first release gave. */
#include "run/files/checkpoint_file.h"
#include "run/files/migration.h"
#include "support/lab.h"

static const struct {
    const char *name;
} formats[] = {{"format-1"}, {"format-2"}};

static void copy_folder_of(const char *format)
{
    shell(text_of("cp -R '%s/tests/released/%s/.' .", SOURCE_FOLDER, format));
}

TEST_NAMED_CASES(a_released_checkpoint_is_listed, formats)
{
    copy_folder_of(given.name);

    assert_contains(run("inspect run/last.safetensors").out, "1.running_var");
}

TEST_NAMED_CASES(a_released_checkpoint_evaluates, formats)
{
    copy_folder_of(given.name);

    const char *metrics = run("eval run/last.safetensors --json data.train.x=x.npy data.train.y.files=y.csv").out;

    assert_near(number_field(metrics, "loss"), 1.09467165, 1e-5);
    assert_near(number_field(metrics, "auroc"), 0.472222222, 1e-6);
}

TEST_NAMED_CASES(a_released_checkpoint_predicts_with_its_class_names, formats)
{
    copy_folder_of(given.name);

    run("predict run/best.safetensors --input x.npy --output out.csv");

    assert_contains(read_file("out.csv", NULL), "p_calm,p_mild,p_wild\n");
}

TEST_NAMED_CASES(a_released_run_has_a_report, formats)
{
    copy_folder_of(given.name);

    run("report run --no-eval");

    assert_contains(read_file("run/report.html", NULL), "val_loss 1.1016");
}

TEST_NAMED_CASES(a_released_run_resumes_within_its_epoch, formats)
{
    copy_folder_of(given.name);
    double logged_before = logged("run", 2, "val_loss");

    run("fit spec.yaml --out run --resume --ranks 2");

    ck_assert_int_eq(logged_rows("run"), 5);
    assert_near(logged("run", 2, "val_loss"), logged_before, 0);
    assert_near(logged("run", 3, "train_loss"), 1.09555748, 1e-4);
    assert_near(logged("run", 3, "train_auroc"), 0.526666667, 1e-6);
    assert_near(logged("run", 5, "val_loss"), 1.0541294, 1e-4);
}

static cv_safetensors *last_checkpoint_of(const char *format)
{
    cv_error err = {0};
    const char *path = text_of("%s/tests/released/%s/run/last.safetensors", SOURCE_FOLDER, format);
    cv_safetensors *file = cv_checkpoint_read(path, &err);
    assert_ok(file, err);
    return file;
}

static double scalar_in(const cv_safetensors *file, const char *name)
{
    const cv_stored_tensor *tensor = cv_safetensors_find(file, name);
    ck_assert_msg(tensor, "there is no %s", name);
    if (cv_equal(tensor->dtype, "I64"))
        return (double)*(const int64_t *)tensor->data;
    return *(const double *)tensor->data;
}

static const struct {
    const char *name;
} scalars[] = {
    {"_run.epoch"},
    {"_run.batch"},
    {"_run.step"},
    {"_optimizer.step"},
    {"_epoch.lr"},
    {"_best.epoch"},
    {"_best.value"},
    {"_early_stopping.checks"},
    {"_early_stopping.stalls"},
    {"_early_stopping.best"},
    {"_lr_scheduler.checks"},
    {"_lr_scheduler.stalls"},
    {"_lr_scheduler.cooldown"},
    {"_lr_scheduler.best"},
    {"_lr_scheduler.lr"},
};

TEST_NAMED_CASES(format_1_migrates_to_the_state_that_format_2_saves, scalars)
{
    cv_safetensors *first = last_checkpoint_of("format-1");
    cv_safetensors *second = last_checkpoint_of("format-2");
    cv_safetensors migrated;
    cv_error err = {0};

    assert_ok(cv_checkpoint_migrate(first, NULL, &migrated, &err), err);

    assert_near(scalar_in(&migrated, given.name), scalar_in(second, given.name), 1e-6);
    cv_arena_free(&migrated.arena);
    cv_safetensors_free(second);
    cv_safetensors_free(first);
}
