/* Adam (Kingma and Ba, 2015) and AdamW (Loshchilov and Hutter, 2019), as PyTorch has them. At step t:
 *
 *   g       = gradient + weight_decay weight       AdamW leaves g alone, and shrinks the weight by lr weight_decay
 *   mean    = beta1 mean + (1 - beta1) g
 *   square  = beta2 square + (1 - beta2) g^2       with amsgrad, the largest so far is used below
 *   weight -= lr mean / (1 - beta1^t) / (sqrt(square / (1 - beta2^t)) + eps) */
#ifndef CV_OPTIM_RULES_ADAM_H
#define CV_OPTIM_RULES_ADAM_H

#include "ops/update/rule.h"

enum { CV_ADAM_MEAN, CV_ADAM_SQUARE, CV_ADAM_LARGEST_SQUARE };

enum {
    CV_ADAM_CORRECTED_RATE,
    CV_ADAM_WEIGHT_DECAY,
    CV_ADAM_SHRINK,
    CV_ADAM_BETA1,
    CV_ADAM_ONE_LESS_BETA1,
    CV_ADAM_BETA2,
    CV_ADAM_ONE_LESS_BETA2,
    CV_ADAM_ROOT_CORRECTION,
    CV_ADAM_EPS,
    CV_ADAM_SHARES_SQUARE,
};

CV_FORMULA void cv_adam_update_one(const cv_update *update, cv_trainee *x, float g, float g_squared)
{
    const float *k = update->coefficients;
    float mean = k[CV_ADAM_BETA1] * x->slots[CV_ADAM_MEAN] + k[CV_ADAM_ONE_LESS_BETA1] * g;
    float square = k[CV_ADAM_BETA2] * x->slots[CV_ADAM_SQUARE] + k[CV_ADAM_ONE_LESS_BETA2] * g_squared;
    x->slots[CV_ADAM_MEAN] = mean;
    x->slots[CV_ADAM_SQUARE] = square;

    bool is_amsgrad = update->slot_count > CV_ADAM_LARGEST_SQUARE;
    float largest = x->slots[CV_ADAM_LARGEST_SQUARE];
    square = is_amsgrad && largest > square ? largest : square;
    x->slots[CV_ADAM_LARGEST_SQUARE] = square;

    float root = sqrtf(square) * k[CV_ADAM_ROOT_CORRECTION] + k[CV_ADAM_EPS];
    x->weight = x->weight * k[CV_ADAM_SHRINK] - k[CV_ADAM_CORRECTED_RATE] * (mean / root);
}

CV_FORMULA void cv_adam_update(const cv_update *update, cv_trainee *first, cv_trainee *second)
{
    const float *k = update->coefficients;
    float re = first->gradient + k[CV_ADAM_WEIGHT_DECAY] * first->weight;
    float im = second->gradient + k[CV_ADAM_WEIGHT_DECAY] * second->weight;

    /* The flag is 1 or 0, and multiplies: a loop with a choice here would not vectorise. */
    float shares_square = k[CV_ADAM_SHARES_SQUARE] * (float)update->is_complex;
    cv_adam_update_one(update, first, re, re * re + shares_square * (im * im));
    cv_adam_update_one(update, second, im, shares_square * (re * re) + im * im);
}

#ifdef CV_OPTIMIZER_DEFINITIONS
#include "optim/definition.h"

typedef struct {
    cv_optimizer_settings common;
    const cv_yaml *betas;
    double eps, weight_decay;
    bool amsgrad, decoupled_weight_decay;
    enum { ADAM_SQUARES_PARTS, ADAM_SQUARES_MODULUS } second_moment;
} adam_settings;

/* clang-format off */
#define ADAM_ARGS \
    CV_OPTIMIZER_ARGS("1e-3"), \
    {"betas", CV_ARG_REAL, CV_ZERO_TO_BELOW_ONE, .many = true, .fallback = "[0.9, 0.999]", \
     .help = "How much of each running mean is kept.", CV_FIELD(adam_settings, betas)}, \
    {"eps", CV_ARG_REAL, CV_POSITIVE, .fallback = "1e-8", \
     .help = "Added to the root of the second moment.", CV_FIELD(adam_settings, eps)}, \
    {"amsgrad", CV_ARG_BOOL, .fallback = "false", \
     .help = "Divides by the largest second moment so far.", CV_FIELD(adam_settings, amsgrad)}, \
    {"second_moment", CV_ARG_WORD, .words = "parts modulus", .fallback = "parts", \
     .help = "`modulus` shares |g|^2 between the parts of a complex weight.", CV_FIELD(adam_settings, second_moment)}
/* clang-format on */

static const cv_arg adam_args[] = {
    ADAM_ARGS,
    {"weight_decay", CV_ARG_REAL, CV_NOT_NEGATIVE, .fallback = "0", .help = "Times the weight, added to the gradient.",
     CV_FIELD(adam_settings, weight_decay)},
    {"decoupled_weight_decay", CV_ARG_BOOL, .implied = "false", .help = "True applies `weight_decay` as adamw does.",
     CV_FIELD(adam_settings, decoupled_weight_decay)},
    {0},
};

static const cv_arg adamw_args[] = {
    ADAM_ARGS,
    {"weight_decay", CV_ARG_REAL, CV_NOT_NEGATIVE, .fallback = "0.01", .help = "Times the rate, taken off the weight.",
     CV_FIELD(adam_settings, weight_decay)},
    {0},
};

static bool adam_check(const void *settings, const cv_yaml *args, cv_error *err)
{
    const adam_settings *s = settings;
    if (!cv_optimizer_check_eps(s->eps, args, err))
        return false;
    if (cv_yaml_length(s->betas) != 2)
        return cv_yaml_refuse(s->betas, err, "'betas' must be two numbers");
    return true;
}

static int adam_count_slots(const void *settings)
{
    const adam_settings *s = settings;
    return s->amsgrad ? 3 : 2;
}

static void adam_set_coefficients(const adam_settings *s, bool is_decoupled, double rate, int64_t step, float *k)
{
    double beta1 = s->betas->items[0]->real;
    double beta2 = s->betas->items[1]->real;

    k[CV_ADAM_CORRECTED_RATE] = (float)(rate / (1 - cv_double_power(beta1, (double)step)));
    k[CV_ADAM_ROOT_CORRECTION] = (float)(1 / sqrt(1 - cv_double_power(beta2, (double)step)));
    k[CV_ADAM_WEIGHT_DECAY] = is_decoupled ? 0 : (float)s->weight_decay;
    k[CV_ADAM_SHRINK] = is_decoupled ? (float)(1 - rate * s->weight_decay) : 1;

    k[CV_ADAM_BETA1] = (float)beta1;
    k[CV_ADAM_ONE_LESS_BETA1] = (float)(1 - beta1);
    k[CV_ADAM_BETA2] = (float)beta2;
    k[CV_ADAM_ONE_LESS_BETA2] = (float)(1 - beta2);
    k[CV_ADAM_EPS] = (float)s->eps;
    k[CV_ADAM_SHARES_SQUARE] = s->second_moment == ADAM_SQUARES_MODULUS;
}

static void adam_prepare(const void *settings, double rate, int64_t step, float *k)
{
    const adam_settings *s = settings;
    adam_set_coefficients(s, s->decoupled_weight_decay, rate, step, k);
}

static void adamw_prepare(const void *settings, double rate, int64_t step, float *k)
{
    adam_set_coefficients(settings, true, rate, step, k);
}

static const cv_optimizer_def cv_adam = {
    .kind = {.name = "adam", .help = "Adam.", .args = adam_args},
    .settings_size = sizeof(adam_settings),
    .check = adam_check,
    .slot_names = {"exp_avg", "exp_avg_sq", "max_exp_avg_sq"},
    .count_slots = adam_count_slots,
    .prepare = adam_prepare,
};

static const cv_optimizer_def cv_adamw = {
    .kind = {.name = "adamw", .help = "Adam with decoupled weight decay.", .args = adamw_args},
    .settings_size = sizeof(adam_settings),
    .check = adam_check,
    .slot_names = {"exp_avg", "exp_avg_sq", "max_exp_avg_sq"},
    .count_slots = adam_count_slots,
    .prepare = adamw_prepare,
};

#endif
#endif
