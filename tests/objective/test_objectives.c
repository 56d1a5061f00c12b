/* Losses, their lists, and the metrics that rest on sums. */
#include "support/lab.h"
#include "support/specs.h"

static void write_objective(const char *layers, const char *rest)
{
    write_spec("train: {x: x.npy, y: y.npy}, shuffle: false, batch_size: 2", layers, rest);
}

static const char *training_metrics(int ranks)
{
    return run("eval spec.yaml --split train --json --ranks %d", ranks).out;
}

static const int rank_counts[] = {1, 2};

/* The labels are 0 0 0 1 1 and one that is ignored, and the predictions are 0 0 2 1 0. */
TEST_CASES(class_metrics_follow_the_confusion_matrix, rank_counts)
{
    write_reals("x.npy", "(6, 3)", 1, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 1, 0, 0, 0, 0, 1);
    write_reals("y.npy", "(6,)", 0, 0, 0, 1, 1, -100);
    write_objective("identity", "loss: cross_entropy\n"
                                "metrics: [balanced_accuracy, f1, miou, kappa]");

    const char *metrics = training_metrics(given);

    assert_near(number_field(metrics, "balanced_accuracy"), (2.0 / 3 + 0.5) / 2, 1e-8);
    assert_near(number_field(metrics, "f1"), (2.0 / 3 + 2.0 / 3) / 3, 1e-8);
    assert_near(number_field(metrics, "miou"), (0.5 + 0.5) / 3, 1e-8);
    assert_near(number_field(metrics, "kappa"), (15.0 - 11) / (25 - 11), 1e-8);
}

static void write_two_scored_samples(void)
{
    write_reals("x.npy", "(2, 2)", 1, 0, 3, 0);
    write_objective("identity", "loss: cross_entropy\n"
                                "metrics: [accuracy]");
}

TEST(one_hot_rows_are_labels)
{
    write_two_scored_samples();
    write_reals("y.npy", "(2, 2)", 1, 0, 0, 1);

    const char *metrics = training_metrics(1);

    assert_near(number_field(metrics, "loss"), (log1p(exp(-1)) + log1p(exp(3))) / 2, 1e-6);
    assert_near(number_field(metrics, "accuracy"), 0.5, 0);
}

TEST(a_row_that_is_not_one_hot_is_refused)
{
    write_two_scored_samples();
    write_reals("y.npy", "(2, 2)", 0, 1, 1, 1);

    assert_contains(refusal("fit spec.yaml"), "y.npy: row 1 has a value for each of the 2 classes, but is not one-hot");
}

TEST(binary_cross_entropy_is_finite_for_sure_scores_and_has_class_metrics)
{
    write_reals("x.npy", "(4,)", -200, 200, 1, -2);
    write_reals("y.npy", "(4,)", 1, 1, 0, 0);
    write_objective("identity", "loss: bce_with_logits\n"
                                "metrics: [accuracy, auroc]");

    const char *metrics = training_metrics(1);

    assert_near(number_field(metrics, "loss"), (200 + log1p(exp(1)) + log1p(exp(-2))) / 4, 1e-5);
    assert_near(number_field(metrics, "accuracy"), 0.5, 0);
    assert_near(number_field(metrics, "auroc"), 0.5, 0);
}

/* The peak, 10, is in the first batch. Two of the six numbers are off by 1, one in each batch. */
TEST(psnr_has_the_peak_of_the_whole_split_even_across_a_resume)
{
    write_complexes("x.npy", "(3, 2)", 0, 7 + 8 * I, 1, 1, 2, 1);
    write_complexes("y.npy", "(3, 2)", 0, 6 + 8 * I, 1, 1, 1, 1);
    write_objective("identity", "loss: l1\n"
                                "metrics: [psnr, nmse, mae]");

    run("fit spec.yaml --out a trainer.max_steps=1 --ranks 2");
    run("fit spec.yaml --out a --resume");

    assert_near(logged("a", 1, "train_psnr"), 10 * log10(100 / (2.0 / 6)), 1e-6);
    assert_near(logged("a", 1, "train_nmse"), 2.0 / 104, 1e-8);
    assert_near(logged("a", 1, "train_mae"), 2.0 / 6, 1e-8);
}

enum { WINDOW = 7, WIDTH = 9 };

/* SSIM of the moduli in the window that starts at column `left`, with sample variances:
 *     (2 mean_x mean_y + c1) (2 covariance + c2) / ((mean_x^2 + mean_y^2 + c1) (variance_x + variance_y + c2)) */
static double window_ssim(float x[WINDOW][WIDTH], float y[WINDOW][WIDTH], int left, double peak)
{
    const int count = WINDOW * WINDOW;

    double mean_x = 0;
    double mean_y = 0;
    for (int row = 0; row < WINDOW; row++)
        for (int column = left; column < left + WINDOW; column++) {
            mean_x += fabsf(x[row][column]) / (double)count;
            mean_y += fabsf(y[row][column]) / (double)count;
        }

    double variances = 0;
    double covariance = 0;
    for (int row = 0; row < WINDOW; row++)
        for (int column = left; column < left + WINDOW; column++) {
            double dx = fabsf(x[row][column]) - mean_x;
            double dy = fabsf(y[row][column]) - mean_y;
            variances += (dx * dx + dy * dy) / (count - 1);
            covariance += dx * dy / (count - 1);
        }

    double c1 = pow(0.01 * peak, 2);
    double c2 = pow(0.03 * peak, 2);
    double luminance = (2 * mean_x * mean_y + c1) / (mean_x * mean_x + mean_y * mean_y + c1);
    double structure = (2 * covariance + c2) / (variances + c2);
    return luminance * structure;
}

TEST(ssim_is_the_mean_over_windows_of_seven)
{
    enum { WINDOWS = WIDTH - WINDOW + 1 };
    float x[WINDOW][WIDTH];
    float y[WINDOW][WIDTH];
    double peak = 0;
    for (int row = 0; row < WINDOW; row++)
        for (int column = 0; column < WIDTH; column++) {
            y[row][column] = (float)fabs(draw_normal());
            x[row][column] = y[row][column] + (float)draw_normal() / 2;
            peak = fmax(peak, y[row][column]);
        }
    write_array("x.npy", "<f4", "(1, 1, 7, 9)", x);
    write_array("y.npy", "<f4", "(1, 1, 7, 9)", y);
    write_objective("identity", "loss: mse\n"
                                "metrics: [ssim]");

    double got = evaluated("ssim", "");

    double sum = 0;
    for (int left = 0; left < WINDOWS; left++)
        sum += window_ssim(x, y, left, peak);
    assert_near(got, sum / WINDOWS, 1e-6);
}

static const struct {
    int batch_size, batches_per_step;
} steps_of_four[] = {
    {.batch_size = 4, .batches_per_step = 1},
    {.batch_size = 2, .batches_per_step = 2},
    {.batch_size = 1, .batches_per_step = 4},
};

TEST_CASES(each_loss_of_a_list_has_its_own_denominator_over_the_whole_step, steps_of_four)
{
    write_reals("x.npy", "(4, 1)", 0, 0, 0, 0);
    write_reals("y.npy", "(4,)", 0, -100, 1, 0);
    write_objective("{type: parameter, shape: 2, dtype: real, init: zeros}",
                    "loss:\n"
                    "  - {type: cross_entropy, weight: [1, 3], scale: 2}\n"
                    "  - {type: l1, target: 1, scale: 0.5}\n"
                    "optimizer: {type: sgd, lr: 1}");

    run("fit spec.yaml --out a --ranks 2 data.batch_size=%d trainer.accumulate_grad_batches=%d", given.batch_size,
        given.batches_per_step);

    /* Of score 0, while both scores are 0. The labels' weights add up to 5. */
    double cross_entropy_gradient = (-1 + 3 - 1) / 2.0 / 5;
    double l1_gradient = -1 / 2.0;
    assert_near(stored("a", "0.weight", 0), -(2 * cross_entropy_gradient + 0.5 * l1_gradient), 1e-6);
    assert_near(logged("a", 1, "train_loss_cross_entropy"), log(2), 1e-6);
    assert_near(logged("a", 1, "train_loss_l1"), 1, 0);
    assert_near(logged("a", 1, "train_loss"), 2 * log(2) + 0.5, 1e-6);
}
