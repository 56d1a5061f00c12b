#include "train/optimizers.h"

#include <math.h>

/* clang-format off */
#define RATE_ARG {"lr", CV_ARG_REAL, CV_NOT_NEGATIVE, .fallback = "1e-3", .help = "The learning rate."}
/* clang-format on */

static const cv_arg sgd_args[] = {
    RATE_ARG,
    {"momentum", CV_ARG_REAL, CV_NOT_NEGATIVE, .fallback = "0", .help = "The share of the last update that is kept."},
    {"dampening", CV_ARG_REAL, CV_ZERO_TO_ONE, .fallback = "0",
     .help = "The share of a gradient kept out of the momentum."},
    {"weight_decay", CV_ARG_REAL, CV_NOT_NEGATIVE, .fallback = "0", .help = "Times the weight, added to the gradient."},
    {"nesterov", CV_ARG_BOOL, .fallback = "false", .help = "Looks one step of momentum ahead."},
    {0},
};

static bool sgd_check(const cv_yaml *args, cv_error *err)
{
    if (!cv_yaml_int(args, "nesterov") || (cv_yaml_real(args, "momentum") > 0 && cv_yaml_real(args, "dampening") == 0))
        return true;
    return cv_yaml_refuse(cv_yaml_get(args, "nesterov"), err, "nesterov needs a momentum above 0 and no dampening");
}

static const char *sgd_slot_name(const cv_yaml *args, int slot)
{
    return slot == 0 && cv_yaml_real(args, "momentum") > 0 ? "momentum_buffer" : NULL;
}

static cv_update sgd_update(const cv_yaml *args, double rate, int64_t step)
{
    double momentum = cv_yaml_real(args, "momentum");
    return (cv_update){
        .rule = CV_UPDATE_SGD,
        .rate = (float)rate,
        .weight_decay = (float)cv_yaml_real(args, "weight_decay"),
        .keep = (float)momentum,
        .take = step == 1 || momentum == 0 ? 1 : (float)(1 - cv_yaml_real(args, "dampening")),
        .nesterov = cv_yaml_int(args, "nesterov"),
    };
}

/* clang-format off */
#define ADAM_ARGS \
    RATE_ARG, {"betas", CV_ARG_REAL, CV_ZERO_TO_BELOW_ONE, .many = true, .fallback = "[0.9, 0.999]", \
     .help = "How much of each running mean is kept."}, \
    {"eps", CV_ARG_REAL, CV_POSITIVE, .fallback = "1e-8", .help = "Added to the root of the second moment."}, \
    {"amsgrad", CV_ARG_BOOL, .fallback = "false", .help = "Divides by the largest second moment so far."}, \
    {"second_moment", CV_ARG_WORD, .words = "parts modulus", .fallback = "parts", \
     .help = "`modulus` shares |g|^2 between the parts of a complex weight."}
/* clang-format on */

static const cv_arg adam_args[] = {
    ADAM_ARGS,
    {"weight_decay", CV_ARG_REAL, CV_NOT_NEGATIVE, .fallback = "0", .help = "Times the weight, added to the gradient."},
    {0},
};

static const cv_arg adamw_args[] = {
    ADAM_ARGS,
    {"weight_decay", CV_ARG_REAL, CV_NOT_NEGATIVE, .fallback = "0.01", .help = "Times the rate, taken off the weight."},
    {0},
};

static bool check_eps(const cv_yaml *args, cv_error *err)
{
    const cv_yaml *eps = cv_yaml_get(args, "eps");
    return eps->real >= 1e-37 || cv_yaml_refuse(eps, err, "'eps' must be at least 1e-37, to be above 0 in float32");
}

static bool adam_check(const cv_yaml *args, cv_error *err)
{
    const cv_yaml *betas = cv_yaml_get(args, "betas");
    return check_eps(args, err) &&
           (cv_yaml_length(betas) == 2 || cv_yaml_refuse(betas, err, "'betas' must be two numbers"));
}

static const char *adam_slot_name(const cv_yaml *args, int slot)
{
    static const char *const names[CV_MAX_SLOTS] = {"exp_avg", "exp_avg_sq", "max_exp_avg_sq"};
    return slot < 2 || cv_yaml_int(args, "amsgrad") ? names[slot] : NULL;
}

static cv_update adam_update(const cv_yaml *args, double rate, int64_t step)
{
    const cv_yaml *betas = cv_yaml_get(args, "betas");
    double first = betas->items[0]->real, second = betas->items[1]->real;
    return (cv_update){
        .rule = CV_UPDATE_ADAM,
        .rate = (float)(rate / (1 - pow(first, (double)step))),
        .weight_decay = (float)cv_yaml_real(args, "weight_decay"),
        .shrink = 1,
        .keep = (float)first,
        .take = (float)(1 - first),
        .keep_square = (float)second,
        .take_square = (float)(1 - second),
        .square_correction = (float)(1 / sqrt(1 - pow(second, (double)step))),
        .eps = (float)cv_yaml_real(args, "eps"),
        .amsgrad = cv_yaml_int(args, "amsgrad"),
        .shares_square = cv_yaml_is(args, "second_moment", "modulus"),
    };
}

static cv_update adamw_update(const cv_yaml *args, double rate, int64_t step)
{
    cv_update update = adam_update(args, rate, step);
    update.shrink = (float)(1 - rate * cv_yaml_real(args, "weight_decay"));
    update.weight_decay = 0;
    return update;
}

static const cv_arg rmsprop_args[] = {
    {"lr", CV_ARG_REAL, CV_NOT_NEGATIVE, .fallback = "1e-2", .help = "The learning rate."},
    {"alpha", CV_ARG_REAL, CV_ZERO_TO_ONE, .fallback = "0.99", .help = "How much of the running mean square is kept."},
    {"eps", CV_ARG_REAL, CV_POSITIVE, .fallback = "1e-8", .help = "Added to its root."},
    {"weight_decay", CV_ARG_REAL, CV_NOT_NEGATIVE, .fallback = "0", .help = "Times the weight, added to the gradient."},
    {"momentum", CV_ARG_REAL, CV_NOT_NEGATIVE, .fallback = "0", .help = "The share of the last update that is kept."},
    {"centered", CV_ARG_BOOL, .fallback = "false", .help = "Takes the variance in place of the mean square."},
    {0},
};

static const char *rmsprop_slot_name(const cv_yaml *args, int slot)
{
    static const char *const names[CV_MAX_SLOTS] = {"momentum_buffer", "square_avg", "grad_avg"};
    return slot < 2 || cv_yaml_int(args, "centered") ? names[slot] : NULL;
}

static cv_update rmsprop_update(const cv_yaml *args, double rate, int64_t step)
{
    return (cv_update){
        .rule = CV_UPDATE_RMSPROP,
        .rate = (float)rate,
        .weight_decay = (float)cv_yaml_real(args, "weight_decay"),
        .keep = (float)cv_yaml_real(args, "momentum"),
        .keep_square = (float)cv_yaml_real(args, "alpha"),
        .take_square = (float)(1 - cv_yaml_real(args, "alpha")),
        .eps = (float)cv_yaml_real(args, "eps"),
        .centered = cv_yaml_int(args, "centered"),
    };
}

static const cv_optimizer_def rmsprop = {
    {"rmsprop", .help = "Divides by the root of a running mean square.", .args = rmsprop_args},
    check_eps,
    rmsprop_slot_name,
    rmsprop_update};
static const cv_optimizer_def sgd = {
    {"sgd", .help = "Gradient descent.", .args = sgd_args}, sgd_check, sgd_slot_name, sgd_update};
static const cv_optimizer_def adam = {
    {"adam", .help = "Adam.", .args = adam_args}, adam_check, adam_slot_name, adam_update};
static const cv_optimizer_def adamw = {{"adamw", .help = "Adam with decoupled weight decay.", .args = adamw_args},
                                       adam_check,
                                       adam_slot_name,
                                       adamw_update};

const cv_registry cv_optimizers = {"optimizer",
                                   (const cv_kind *const[]){&sgd.kind, &adam.kind, &adamw.kind, &rmsprop.kind, NULL}};
