/* What a release wrote must open in every later one. The numbers are that release's own. */
#include "support/lab.h"

static void copy_format_1(void)
{
    shell("cp -R '" SOURCE_FOLDER "/tests/released/format-1/.' .");
}

TEST(a_format_1_checkpoint_is_listed)
{
    copy_format_1();

    assert_contains(run("inspect run/last.safetensors").out, "1.running_var");
}

TEST(a_format_1_checkpoint_evaluates)
{
    copy_format_1();

    const char *metrics = run("eval run/last.safetensors --json data.train.x=x.npy data.train.y.files=y.csv").out;

    assert_near(number_field(metrics, "loss"), 1.09467165, 1e-5);
    assert_near(number_field(metrics, "auroc"), 0.472222222, 1e-6);
}

TEST(a_format_1_checkpoint_predicts_with_its_class_names)
{
    copy_format_1();

    run("predict run/best.safetensors --input x.npy --output out.csv");

    assert_contains(read_file("out.csv", NULL), "p_calm,p_mild,p_wild\n");
}

TEST(a_format_1_run_has_a_report)
{
    copy_format_1();

    run("report run --no-eval");

    assert_contains(read_file("run/report.html", NULL), "val_loss 1.1016");
}

TEST(a_format_1_run_resumes_within_its_epoch)
{
    copy_format_1();

    run("fit spec.yaml --out run --resume --ranks 2");

    ck_assert_int_eq(logged_rows("run"), 5);
    assert_near(logged("run", 2, "val_loss"), 1.1016206, 0);
    assert_near(logged("run", 3, "train_loss"), 1.09555748, 1e-4);
    assert_near(logged("run", 3, "train_auroc"), 0.526666667, 1e-6);
    assert_near(logged("run", 5, "val_loss"), 1.0541294, 1e-4);
}
