#include "optim/curves.h"
#include "math/elementary.h"

#include <math.h>

/* Each schedule's table fills some of these. */
typedef struct {
    cv_lr_schedule_settings common;
    double gamma;
    int64_t step_size;
    const cv_yaml *milestones;
    int64_t t_max;
    double eta_min;
} curve_settings;

/* clang-format off */
#define GAMMA_ARG \
    {"gamma", CV_ARG_REAL, CV_NOT_NEGATIVE, .fallback = "0.1", CV_FIELD(curve_settings, gamma), \
     .help = "The factor of each change."}
/* clang-format on */

static const cv_arg constant_args[] = {CV_WARMUP_ARG, {0}};

static double constant_rate(const cv_lr_schedule_context *context, int64_t intervals)
{
    return context->base;
}

const cv_lr_schedule_def cv_constant_schedule = {
    .kind = {.name = "constant", .help = "Keeps the rate; for a warm-up alone.", .args = constant_args},
    .settings_size = sizeof(curve_settings),
    .rate = constant_rate,
};

static const cv_arg step_args[] = {
    {"step_size", CV_ARG_INT, CV_POSITIVE, .required = true, CV_FIELD(curve_settings, step_size),
     .help = "Intervals between changes."},
    GAMMA_ARG,
    CV_INTERVAL_ARG,
    CV_WARMUP_ARG,
    {0},
};

static double step_rate(const cv_lr_schedule_context *context, int64_t intervals)
{
    const curve_settings *s = context->settings;
    int64_t changes = intervals / s->step_size;
    return context->base * cv_double_power(s->gamma, (double)changes);
}

const cv_lr_schedule_def cv_step_schedule = {
    .kind = {.name = "step",
             .aliases = "step_lr",
             .help = "Multiplies the rate by gamma at even intervals.",
             .args = step_args},
    .settings_size = sizeof(curve_settings),
    .rate = step_rate,
};

static const cv_arg multi_step_args[] = {
    {"milestones", CV_ARG_INT, CV_NOT_NEGATIVE, .many = true, .required = true, CV_FIELD(curve_settings, milestones),
     .help = "The counts of intervals after which it changes."},
    GAMMA_ARG,
    CV_INTERVAL_ARG,
    CV_WARMUP_ARG,
    {0},
};

static double multi_step_rate(const cv_lr_schedule_context *context, int64_t intervals)
{
    const curve_settings *s = context->settings;
    double rate = context->base;
    for (int i = 0; i < cv_yaml_length(s->milestones); i++)
        if (cv_yaml_item(s->milestones, i)->integer <= intervals)
            rate *= s->gamma;
    return rate;
}

const cv_lr_schedule_def cv_multi_step_schedule = {
    .kind = {.name = "multi_step",
             .aliases = "multi_step_lr",
             .help = "Multiplies the rate by gamma at each milestone.",
             .args = multi_step_args},
    .settings_size = sizeof(curve_settings),
    .rate = multi_step_rate,
};

static const cv_arg exponential_args[] = {
    {"gamma", CV_ARG_REAL, CV_NOT_NEGATIVE, .required = true, CV_FIELD(curve_settings, gamma),
     .help = "The factor of each interval."},
    CV_INTERVAL_ARG,
    CV_WARMUP_ARG,
    {0},
};

static double exponential_rate(const cv_lr_schedule_context *context, int64_t intervals)
{
    const curve_settings *s = context->settings;
    return context->base * cv_double_power(s->gamma, (double)intervals);
}

const cv_lr_schedule_def cv_exponential_schedule = {
    .kind = {.name = "exponential",
             .aliases = "exponential_lr",
             .help = "lr gamma^t after t intervals.",
             .args = exponential_args},
    .settings_size = sizeof(curve_settings),
    .rate = exponential_rate,
};

static const cv_arg cosine_args[] = {
    {"t_max", CV_ARG_INT, CV_POSITIVE, .required = true, .alias = "T_max", CV_FIELD(curve_settings, t_max),
     .help = "Intervals until the lowest rate. It then rises again."},
    {"eta_min", CV_ARG_REAL, CV_NOT_NEGATIVE, .fallback = "0", CV_FIELD(curve_settings, eta_min),
     .help = "The lowest rate."},
    CV_INTERVAL_ARG,
    CV_WARMUP_ARG,
    {0},
};

static double cosine_rate(const cv_lr_schedule_context *context, int64_t intervals)
{
    const curve_settings *s = context->settings;
    double angle = CV_PI * (double)intervals / (double)s->t_max;
    return s->eta_min + (context->base - s->eta_min) * (1 + cv_double_cos(angle)) / 2;
}

const cv_lr_schedule_def cv_cosine_schedule = {
    .kind = {.name = "cosine",
             .aliases = "cosine_annealing_lr",
             .help = "eta_min + (lr - eta_min) (1 + cos(pi t / t_max)) / 2 after t intervals.",
             .args = cosine_args},
    .settings_size = sizeof(curve_settings),
    .rate = cosine_rate,
};
