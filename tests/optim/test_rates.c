/* How far a step goes: the schedules of the learning rate, and RMSprop's scaling. */
#include "support/lab.h"
#include "support/specs.h"

enum { EPOCHS = 6 };

static const struct {
    const char *name; /* the type, and its arguments */
    double rates[EPOCHS];
} schedules[] = {
    {.name = "multi_step, milestones: [1, 4], gamma: 0.5", .rates = {1, 0.5, 0.5, 0.5, 0.25, 0.25}},
    {.name = "exponential, gamma: 0.5, interval: step, warmup_steps: 2", .rates = {0.5, 1, 1, 0.5, 0.25, 0.125}},
    {.name = "cosine, t_max: 3, eta_min: 0.2", .rates = {1, 0.8, 0.4, 0.2, 0.4, 0.8}},
    {.name = "constant, warmup_steps: 4", .rates = {0.25, 0.5, 0.75, 1, 1, 1}},
    {.name = "plateau, patience: 1, factor: 0.5", .rates = {1, 1, 1, 0.5, 0.5, 0.25}},
    {.name = "plateau, patience: 0, factor: 0.5, cooldown: 1, min_lr: 0.4", .rates = {1, 1, 0.5, 0.5, 0.4, 0.4}},
};

static void assert_logged_rates(const double *rates, int epochs)
{
    for (int epoch = 0; epoch < epochs; epoch++)
        assert_near(logged("a", epoch + 1, "lr"), rates[epoch], 1e-8);
}

/* An epoch is one step, and the loss never changes. */
TEST_NAMED_CASES(schedules_give_their_rates_on_any_ranks_and_across_a_resume, schedules)
{
    write_reals("x.npy", "(2, 1)", 1, 2);
    write_reals("y.npy", "(2, 1)", 0, 0);
    write_regression("identity", text_of("optimizer: {type: sgd, lr: 1}\n"
                                         "lr_scheduler: {type: %s}",
                                         given.name));

    run("fit spec.yaml --out a --ranks 2 trainer.max_epochs=2");
    run("fit spec.yaml --out a --ranks 1 trainer.max_epochs=%d --resume", EPOCHS);

    assert_logged_rates(given.rates, EPOCHS);
}

static const char *const modes[] = {"max", "min"};

/* The PSNR stays at -12 dB. A margin that took the metric's sign would count that as better each time. */
TEST_CASES(plateau_acts_on_a_negative_metric, modes)
{
    const double rates[] = {1, 1, 0.1, 0.01};
    write_reals("x.npy", "(2, 1)", 5, 5);
    write_reals("y.npy", "(2, 1)", 1, 1);
    write_regression("identity", "metrics: [psnr]\n"
                                 "optimizer: {type: sgd, lr: 1}\n"
                                 "lr_scheduler: {type: plateau, monitor: train_psnr, patience: 0}");

    run("fit spec.yaml --out a trainer.max_epochs=%d lr_scheduler.mode=%s", CV_COUNT(rates), given);

    assert_near(logged("a", 1, "train_psnr"), -10 * log10(16), 1e-5);
    assert_logged_rates(rates, CV_COUNT(rates));
}

/* After one step with alpha = 0.75, the mean square is g^2 / 4 and the mean is g / 4. */
static const struct {
    const char *name;
    const char *centered;
    double spread; /* what RMSprop takes the root of, over g^2 */
} rmsprops[] = {
    {.name = "plain", .centered = "false", .spread = 0.25},
    {.name = "centered", .centered = "true", .spread = 0.25 - 0.25 * 0.25},
};

/* The gradient is -2 (3 + 4i). Each part is divided by its own root, so both move equally far. */
TEST_NAMED_CASES(rmsprop_treats_the_parts_apart, rmsprops)
{
    const double default_rate = 0.01;
    write_reals("x.npy", "(1, 1)", 0);
    write_complexes("y.npy", "(1, 1)", 3 + 4 * I);
    write_regression("{type: parameter, shape: 1, init: zeros}",
                     text_of("optimizer: {type: rmsprop, alpha: 0.75, centered: %s}", given.centered));

    run("fit spec.yaml --out a");

    assert_near(stored("a", "0.weight", 0), (1 + I) * default_rate / sqrt(given.spread), 1e-7);
}
