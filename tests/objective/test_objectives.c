/* Losses, their lists, the metrics that rest on sums, and schedules. */
#include "support/lab.h"

static void write_spec(const char *layers, const char *rest)
{
    write_file(
        "spec.yaml",
        text_of("data: {train: {x: x.npy, y: y.npy}, shuffle: false, batch_size: 2}\nmodel: {layers: [%s]}\n%s\n",
                layers, rest));
}

/* Labels 0 0 0 1 1 and one ignored; predictions 0 0 2 1 0. */
TEST_EACH(class_metrics_follow_the_confusion_matrix, 2)
{
    write_reals("x.npy", "(6, 3)", 1, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 1, 0, 0, 0, 0, 1);
    write_reals("y.npy", "(6,)", 0, 0, 0, 1, 1, -100);
    write_spec("identity", "loss: cross_entropy\nmetrics: [balanced_accuracy, f1, miou, kappa]");
    const char *figures = run("eval spec.yaml --split train --json --ranks %d", 1 + i).out;
    assert_near(number_of(field(figures, "balanced_accuracy")), (2.0 / 3 + 0.5) / 2, 1e-8);
    assert_near(number_of(field(figures, "f1")), (2.0 / 3 + 2.0 / 3) / 3, 1e-8);
    assert_near(number_of(field(figures, "miou")), (0.5 + 0.5) / 3, 1e-8);
    assert_near(number_of(field(figures, "kappa")), (15.0 - 11) / (25 - 11), 1e-8);
}

TEST(one_hot_rows_are_labels_and_other_rows_are_refused)
{
    write_reals("x.npy", "(2, 2)", 1, 0, 3, 0);
    write_reals("y.npy", "(2, 2)", 1, 0, 0, 1);
    write_spec("identity", "loss: cross_entropy\nmetrics: [accuracy]");
    assert_near(evaluated("loss", ""), (log1p(exp(-1)) + log1p(exp(3))) / 2, 1e-6);
    assert_near(evaluated("accuracy", ""), 0.5, 0);
    write_reals("y.npy", "(2, 2)", 0, 1, 1, 1);
    assert_contains(refusal("fit spec.yaml"), "y.npy: row 1 has a value for each of the 2 classes, but is not one-hot");
}

TEST(binary_cross_entropy_is_finite_for_sure_scores_and_has_class_metrics)
{
    write_reals("x.npy", "(4,)", -200, 200, 1, -2);
    write_reals("y.npy", "(4,)", 1, 1, 0, 0);
    write_spec("identity", "loss: bce_with_logits\nmetrics: [accuracy, auroc]");
    assert_near(evaluated("loss", ""), (200 + log1p(exp(1)) + log1p(exp(-2))) / 4, 1e-5);
    assert_near(evaluated("accuracy", ""), 0.5, 0);
    assert_near(evaluated("auroc", ""), 0.5, 0);
}

TEST(psnr_has_the_peak_of_the_whole_split_even_across_a_resume)
{
    write_complexes("x.npy", "(3, 2)", 0, 7 + 8 * I, 1, 1, 2, 1);
    write_complexes("y.npy", "(3, 2)", 0, 6 + 8 * I, 1, 1, 1, 1);
    write_spec("identity", "loss: l1\nmetrics: [psnr, nmse, mae]");
    run("fit spec.yaml --out a trainer.max_steps=1 --ranks 2");
    run("fit spec.yaml --out a --resume");
    assert_near(logged("a", 1, "train_psnr"), 10 * log10(100 * 3), 1e-6);
    assert_near(logged("a", 1, "train_nmse"), 2.0 / 104, 1e-8);
    assert_near(logged("a", 1, "train_mae"), 2.0 / 6, 1e-8);
}

TEST(ssim_is_the_mean_over_windows_of_seven)
{
    enum { HEIGHT = 7, WIDTH = 9, PIXELS = HEIGHT * WIDTH };
    float x[PIXELS], y[PIXELS];
    double range = 0, want = 0;
    for (int k = 0; k < PIXELS; k++) {
        y[k] = (float)fabs(draw_normal());
        x[k] = y[k] + (float)draw_normal() / 2;
        range = fmax(range, y[k]);
    }
    for (int left = 0; left < 3; left++) {
        double a = 0, b = 0, squares = 0, product = 0, low = pow(0.01 * range, 2), high = pow(0.03 * range, 2);
        for (int k = 0; k < 49; k++) {
            double u = fabsf(x[k / 7 * WIDTH + left + k % 7]), v = y[k / 7 * WIDTH + left + k % 7];
            a += u / 49, b += v / 49, squares += (u * u + v * v) / 48, product += u * v / 48;
        }
        want += (2 * a * b + low) * (2 * (product - a * b * 49 / 48) + high) / (a * a + b * b + low) /
                (squares - (a * a + b * b) * 49 / 48 + high) / 3;
    }
    write_npy("x.npy", "<f4", "(1, 1, 7, 9)", x, sizeof x);
    write_npy("y.npy", "<f4", "(1, 1, 7, 9)", y, sizeof y);
    write_spec("identity", "loss: mse\nmetrics: [ssim]");
    assert_near(evaluated("ssim", ""), want, 1e-6);
}

/* At scores of 0, the weighted cross entropy has the gradient (-1 + 3 - 1) / 2 / 5 on score 0, and l1 has -1 / 2. */
TEST_EACH(each_loss_of_a_list_has_its_own_denominator_over_the_whole_step, 3)
{
    write_reals("x.npy", "(4, 1)", 0, 0, 0, 0);
    write_reals("y.npy", "(4,)", 0, -100, 1, 0);
    write_spec("{type: parameter, shape: 2, dtype: real, init: zeros}",
               "loss: [{type: cross_entropy, weight: [1, 3], scale: 2}, {type: l1, target: 1, scale: 0.5}]\noptimizer: "
               "{type: sgd, lr: 1}");
    run("fit spec.yaml --out a --ranks 2 data.batch_size=%d trainer.accumulate_grad_batches=%d", 4 >> i, 1 << i);
    assert_near(stored("a", "0.weight", 0), -2 * 0.1 + 0.25, 1e-6);
    assert_near(logged("a", 1, "train_loss_cross_entropy"), log(2), 1e-6);
    assert_near(logged("a", 1, "train_loss_l1"), 1, 0);
    assert_near(logged("a", 1, "train_loss"), 2 * log(2) + 0.5, 1e-6);
}

static const struct {
    const char *schedule;
    double rates[6];
} schedules[] = {
    {"multi_step, milestones: [1, 4], gamma: 0.5", {1, 0.5, 0.5, 0.5, 0.25, 0.25}},
    {"exponential, gamma: 0.5, interval: step, warmup_steps: 2", {0.5, 1, 1, 0.5, 0.25, 0.125}},
    {"cosine, t_max: 3, eta_min: 0.2", {1, 0.8, 0.4, 0.2, 0.4, 0.8}},
    {"constant, warmup_steps: 4", {0.25, 0.5, 0.75, 1, 1, 1}},
    {"plateau, patience: 1, factor: 0.5", {1, 1, 1, 0.5, 0.5, 0.25}},
    {"plateau, patience: 0, factor: 0.5, cooldown: 1, min_lr: 0.4", {1, 1, 0.5, 0.5, 0.4, 0.4}},
};

TEST_EACH(schedules_give_their_rates_on_any_ranks_and_across_a_resume, CV_COUNT(schedules))
{
    write_reals("x.npy", "(2, 1)", 1, 2);
    write_reals("y.npy", "(2, 1)", 0, 0);
    write_spec("identity",
               text_of("loss: mse\noptimizer: {type: sgd, lr: 1}\nlr_scheduler: {type: %s}", schedules[i].schedule));
    run("fit spec.yaml --out a --ranks 2 trainer.max_epochs=2");
    run("fit spec.yaml --out a --ranks 1 trainer.max_epochs=6 --resume");
    for (int epoch = 0; epoch < 6; epoch++)
        assert_near(logged("a", epoch + 1, "lr"), schedules[i].rates[epoch], 1e-8);
}

/* The PSNR stays at -12 dB. A margin that took the figure's sign would count that as better each time. */
TEST_EACH(plateau_acts_on_a_negative_figure, 2)
{
    write_reals("x.npy", "(2, 1)", 5, 5);
    write_reals("y.npy", "(2, 1)", 1, 1);
    write_spec("identity", "loss: mse\nmetrics: [psnr]\noptimizer: {type: sgd, lr: 1}\n"
                           "lr_scheduler: {type: plateau, monitor: train_psnr, patience: 0}");

    run("fit spec.yaml --out a trainer.max_epochs=4 lr_scheduler.mode=%s", i ? "min" : "max");

    const double rates[] = {1, 1, 0.1, 0.01};
    assert_near(logged("a", 1, "train_psnr"), -10 * log10(16), 1e-5);
    for (int epoch = 0; epoch < 4; epoch++)
        assert_near(logged("a", epoch + 1, "lr"), rates[epoch], 1e-8);
}

/* The gradient is -2 (3 + 4i), and each part is divided by its own root mean square. */
TEST_EACH(rmsprop_treats_the_parts_apart, 2)
{
    write_reals("x.npy", "(1, 1)", 0);
    write_complexes("y.npy", "(1, 1)", 3 + 4 * I);
    write_spec("{type: parameter, shape: 1, init: zeros}",
               text_of("loss: mse\noptimizer: {type: rmsprop, alpha: 0.75, centered: %s}", i ? "true" : "false"));
    run("fit spec.yaml --out a");
    assert_near(stored("a", "0.weight", 0), (1 + I) * 0.01 / sqrt(i ? 0.25 - 0.0625 : 0.25), 1e-7);
}
