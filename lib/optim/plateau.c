#include "optim/plateau.h"
#include "objective/monitor.h"

#include <math.h>

typedef struct {
    cv_lr_schedule_settings common;
    double factor, threshold, min_lr, eps;
    enum { THRESHOLD_IS_RELATIVE, THRESHOLD_IS_ABSOLUTE } threshold_mode;
    int64_t patience, cooldown;
} plateau_settings;

typedef struct {
    int64_t checks;   /* values that it has seen; until the first, the rest mean nothing */
    int64_t stalls;   /* checks since the last improvement or change */
    int64_t cooldown; /* checks still to come that do not count */
    double best;
    double lr;
} plateau_memory;

static const cv_arg plateau_args[] = {
    CV_MONITOR_ARGS,
    {"factor", CV_ARG_REAL, CV_ZERO_TO_BELOW_ONE, .fallback = "0.1", CV_FIELD(plateau_settings, factor),
     .help = "The factor of each change."},
    {"patience", CV_ARG_INT, CV_NOT_NEGATIVE, .fallback = "10", CV_FIELD(plateau_settings, patience),
     .help = "Checks without improvement that are let pass."},
    {"threshold", CV_ARG_REAL, CV_NOT_NEGATIVE, .fallback = "1e-4", CV_FIELD(plateau_settings, threshold),
     .help = "An improvement is larger than this."},
    {"threshold_mode", CV_ARG_WORD, .words = "rel abs", .fallback = "rel", CV_FIELD(plateau_settings, threshold_mode),
     .help = "Whether that is a share of the best value."},
    {"cooldown", CV_ARG_INT, CV_NOT_NEGATIVE, .fallback = "0", CV_FIELD(plateau_settings, cooldown),
     .help = "Checks after a change that do not count."},
    {"min_lr", CV_ARG_REAL, CV_NOT_NEGATIVE, .fallback = "0", CV_FIELD(plateau_settings, min_lr),
     .help = "The lowest rate."},
    {"eps", CV_ARG_REAL, CV_NOT_NEGATIVE, .fallback = "1e-8", CV_FIELD(plateau_settings, eps),
     .help = "A smaller change is not made."},
    CV_WARMUP_ARG,
    {0},
};

static double plateau_rate(const cv_lr_schedule_context *context, int64_t intervals)
{
    const plateau_memory *memory = context->memory;
    return memory->checks ? memory->lr : context->base;
}

static bool is_improvement(const cv_lr_schedule_context *context, double value)
{
    const plateau_settings *s = context->settings;
    const plateau_memory *memory = context->memory;
    if (!memory->checks)
        return true;

    double unit = s->threshold_mode == THRESHOLD_IS_RELATIVE ? fabs(memory->best) : 1;
    double margin = s->threshold * unit;
    return context->maximises ? value > memory->best + margin : value < memory->best - margin;
}

static void lower_rate(const plateau_settings *s, plateau_memory *memory)
{
    double lower = fmax(memory->lr * s->factor, s->min_lr);
    if (memory->lr - lower > s->eps)
        memory->lr = lower;

    memory->cooldown = s->cooldown;
    memory->stalls = 0;
}

static void plateau_observe(const cv_lr_schedule_context *context, double value)
{
    const plateau_settings *s = context->settings;
    plateau_memory *memory = context->memory;
    if (!isfinite(value))
        return;
    if (!memory->checks)
        memory->lr = context->base;

    if (is_improvement(context, value)) {
        memory->best = value;
        memory->stalls = 0;
    } else {
        memory->stalls++;
    }
    memory->checks++;

    if (memory->cooldown > 0) {
        memory->cooldown--;
        memory->stalls = 0;
    }
    if (memory->stalls > s->patience)
        lower_rate(s, memory);
}

static void plateau_list_state(void *own, const char *prefix, cv_state *state)
{
    plateau_memory *memory = own;
    cv_state_add_int(state, &memory->checks, "%s.checks", prefix);
    cv_state_add_int(state, &memory->stalls, "%s.stalls", prefix);
    cv_state_add_int(state, &memory->cooldown, "%s.cooldown", prefix);
    cv_state_add_real(state, &memory->best, "%s.best", prefix);
    cv_state_add_real(state, &memory->lr, "%s.lr", prefix);
}

const cv_lr_schedule_def cv_plateau_schedule = {
    .kind = {.name = "plateau",
             .aliases = "reduce_lr_on_plateau",
             .help = "Lowers the rate when a figure of the log stops improving.",
             .args = plateau_args},
    .settings_size = sizeof(plateau_settings),
    .rate = plateau_rate,
    .memory_size = sizeof(plateau_memory),
    .observe = plateau_observe,
    .list_state = plateau_list_state,
};
