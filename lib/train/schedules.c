/* A rate is a function of the counters, so a schedule has no state to save. */
#include "train/optimizers.h"

#include <math.h>

static const cv_arg step_args[] = {
    {"step_size", CV_ARG_INT, CV_POSITIVE, .required = true, .help = "Intervals between changes."},
    {"gamma", CV_ARG_REAL, CV_NOT_NEGATIVE, .fallback = "0.1", .help = "The factor of each change."},
    {"interval", CV_ARG_WORD, .words = "epoch step", .fallback = "epoch", .help = "What the schedule counts."},
    {0},
};

static double step_rate(const cv_node *args, double base, int64_t ticks)
{
    int64_t changes = ticks / cv_node_int(args, "step_size");
    return base * pow(cv_node_real(args, "gamma"), (double)changes);
}

static const cv_schedule_def step = {{"step", "step_lr", "Multiplies the rate by gamma at even intervals.", step_args},
                                     step_rate};

const cv_registry cv_schedules = {"lr_scheduler", (const cv_kind *const[]){&step.kind, NULL}};
