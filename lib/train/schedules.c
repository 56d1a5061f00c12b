/* The learning rate. Except under `plateau`, it is a function of the counters. */
#include "objective/monitor.h"
#include "train/trainer.h"

#include <math.h>

/* clang-format off */
#define WARMUP_ARG \
    {"warmup_steps", CV_ARG_INT, CV_NOT_NEGATIVE, .fallback = "0", \
     .help = "Step n of these has n / warmup_steps of the rate. A schedule that counts steps starts after them."}
#define INTERVAL_ARG \
    {"interval", CV_ARG_WORD, .words = "epoch step", .fallback = "epoch", .help = "What the schedule counts."}
#define GAMMA_ARG {"gamma", CV_ARG_REAL, CV_NOT_NEGATIVE, .fallback = "0.1", .help = "The factor of each change."}
/* clang-format on */

static const cv_arg constant_args[] = {WARMUP_ARG, {0}};

static double constant_rate(const cv_yaml *args, double base, int64_t ticks)
{
    return base;
}

static const cv_arg step_args[] = {
    {"step_size", CV_ARG_INT, CV_POSITIVE, .required = true, .help = "Intervals between changes."},
    GAMMA_ARG,
    INTERVAL_ARG,
    WARMUP_ARG,
    {0},
};

static double step_rate(const cv_yaml *args, double base, int64_t ticks)
{
    int64_t changes = ticks / cv_yaml_int(args, "step_size");
    return base * pow(cv_yaml_real(args, "gamma"), (double)changes);
}

static const cv_arg multi_step_args[] = {
    {"milestones", CV_ARG_INT, CV_NOT_NEGATIVE, .many = true, .required = true,
     .help = "The counts of intervals after which it changes."},
    GAMMA_ARG,
    INTERVAL_ARG,
    WARMUP_ARG,
    {0},
};

static double multi_step_rate(const cv_yaml *args, double base, int64_t ticks)
{
    const cv_yaml *milestones = cv_yaml_get(args, "milestones");
    for (int i = 0; i < cv_yaml_length(milestones); i++)
        if (cv_yaml_item(milestones, i)->integer <= ticks)
            base *= cv_yaml_real(args, "gamma");
    return base;
}

static const cv_arg exponential_args[] = {
    {"gamma", CV_ARG_REAL, CV_NOT_NEGATIVE, .required = true, .help = "The factor of each interval."},
    INTERVAL_ARG,
    WARMUP_ARG,
    {0},
};

static double exponential_rate(const cv_yaml *args, double base, int64_t ticks)
{
    return base * pow(cv_yaml_real(args, "gamma"), (double)ticks);
}

static const cv_arg cosine_args[] = {
    {"t_max", CV_ARG_INT, CV_POSITIVE, .required = true,
     .help = "Intervals until the lowest rate. It then rises again."},
    {"eta_min", CV_ARG_REAL, CV_NOT_NEGATIVE, .fallback = "0", .help = "The lowest rate."},
    INTERVAL_ARG,
    WARMUP_ARG,
    {0},
};

static double cosine_rate(const cv_yaml *args, double base, int64_t ticks)
{
    double lowest = cv_yaml_real(args, "eta_min");
    return lowest + (base - lowest) * (1 + cos(CV_PI * (double)ticks / (double)cv_yaml_int(args, "t_max"))) / 2;
}

static const cv_arg plateau_args[] = {
    CV_MONITOR_ARGS,
    {"factor", CV_ARG_REAL, CV_ZERO_TO_BELOW_ONE, .fallback = "0.1", .help = "The factor of each change."},
    {"patience", CV_ARG_INT, CV_NOT_NEGATIVE, .fallback = "10",
     .help = "Checks without improvement that are let pass."},
    {"threshold", CV_ARG_REAL, CV_NOT_NEGATIVE, .fallback = "1e-4", .help = "An improvement is larger than this."},
    {"threshold_mode", CV_ARG_WORD, .words = "rel abs", .fallback = "rel",
     .help = "Whether that is a share of the best value."},
    {"cooldown", CV_ARG_INT, CV_NOT_NEGATIVE, .fallback = "0", .help = "Checks after a change that do not count."},
    {"min_lr", CV_ARG_REAL, CV_NOT_NEGATIVE, .fallback = "0", .help = "The lowest rate."},
    {"eps", CV_ARG_REAL, CV_NOT_NEGATIVE, .fallback = "1e-8", .help = "A smaller change is not made."},
    WARMUP_ARG,
    {0},
};

static double base_rate(const cv_trainer *t)
{
    return t->counters.plateau_checks ? t->marks.plateau_rate
                                      : cv_yaml_real(t->experiment->config->optimizer.args, "lr");
}

void cv_trainer_note_plateau(cv_trainer *t, double value)
{
    const cv_yaml *args = t->experiment->config->schedule.args;
    cv_counters *at = &t->counters;
    cv_marks *marks = &t->marks;
    if (!isfinite(value))
        return;
    double unit = cv_yaml_is(args, "threshold_mode", "rel") ? fabs(marks->plateau_best) : 1;
    double margin = cv_yaml_real(args, "threshold") * unit;
    bool has_improved = !at->plateau_checks ||
                        (t->experiment->config->schedule.monitor.maximises ? value > marks->plateau_best + margin
                                                                           : value < marks->plateau_best - margin);
    marks->plateau_rate = base_rate(t);
    at->plateau_checks++;
    if (has_improved)
        marks->plateau_best = value;
    at->plateau_stalls = has_improved || at->cooldown ? 0 : at->plateau_stalls + 1;
    at->cooldown -= at->cooldown > 0;
    if (at->plateau_stalls <= cv_yaml_int(args, "patience"))
        return;
    double lower = fmax(marks->plateau_rate * cv_yaml_real(args, "factor"), cv_yaml_real(args, "min_lr"));
    if (marks->plateau_rate - lower > cv_yaml_real(args, "eps"))
        marks->plateau_rate = lower;
    at->cooldown = cv_yaml_int(args, "cooldown");
    at->plateau_stalls = 0;
}

double cv_trainer_rate(const cv_trainer *t)
{
    const cv_schedule_def *schedule = t->experiment->config->schedule.def;
    const cv_yaml *args = t->experiment->config->schedule.args;
    int64_t step = t->counters.step, warmup = cv_yaml_int(args, "warmup_steps");
    int64_t ticks = cv_yaml_is(args, "interval", "step") ? cv_max(0, step - warmup) : t->counters.epoch;
    double rate = schedule && schedule->rate ? schedule->rate(args, base_rate(t), ticks) : base_rate(t);
    return step < warmup ? rate * (double)(step + 1) / (double)warmup : rate;
}

static const cv_schedule_def constant = {{"constant", NULL, "Keeps the rate; for a warm-up alone.", constant_args},
                                         constant_rate};
static const cv_schedule_def step = {{"step", "step_lr", "Multiplies the rate by gamma at even intervals.", step_args},
                                     step_rate};
static const cv_schedule_def multi_step = {
    {"multi_step", "multi_step_lr", "Multiplies the rate by gamma at each milestone.", multi_step_args},
    multi_step_rate};
static const cv_schedule_def exponential = {
    {"exponential", "exponential_lr", "lr gamma^t after t intervals.", exponential_args}, exponential_rate};
static const cv_schedule_def cosine = {{"cosine", "cosine_annealing_lr",
                                        "eta_min + (lr - eta_min) (1 + cos(pi t / t_max)) / 2 after t intervals.",
                                        cosine_args},
                                       cosine_rate};
static const cv_schedule_def plateau = {
    {"plateau", "reduce_lr_on_plateau", "Lowers the rate when a figure of the log stops improving.", plateau_args},
    NULL};

const cv_registry cv_schedules = {"lr_scheduler",
                                  (const cv_kind *const[]){&constant.kind, &step.kind, &multi_step.kind,
                                                           &exponential.kind, &cosine.kind, &plateau.kind, NULL}};
