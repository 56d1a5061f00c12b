#include "optim/schedule.h"
#include "optim/curves.h"
#include "optim/plateau.h"

#include <stdlib.h>

static const cv_kind *const kinds[] = {
    &cv_constant_schedule.kind,
    &cv_step_schedule.kind,
    &cv_multi_step_schedule.kind,
    &cv_exponential_schedule.kind,
    &cv_cosine_schedule.kind,
    &cv_plateau_schedule.kind,
    NULL,
};

const cv_registry cv_lr_schedules = {.noun = "lr_scheduler", .kinds = kinds};

bool cv_lr_schedule_open(cv_lr_schedule *schedule, cv_lr_schedule_config config, double base, cv_error *err)
{
    static const cv_lr_schedule_settings no_warmup = {0};
    if (!config.def)
        config = (cv_lr_schedule_config){.def = &cv_constant_schedule, .settings = &no_warmup};

    schedule->config = config;
    schedule->context = (cv_lr_schedule_context){
        .settings = config.settings,
        .memory = cv_alloc(1, config.def->memory_size, err),
        .base = base,
        .maximises = config.monitor.maximises,
    };
    return schedule->context.memory != NULL;
}

void cv_lr_schedule_close(cv_lr_schedule *schedule)
{
    free(schedule->context.memory);
}

double cv_lr_schedule_rate(const cv_lr_schedule *schedule, int64_t epochs, int64_t steps)
{
    const cv_lr_schedule_settings *settings = schedule->config.settings;
    int64_t warmup = settings->warmup_steps;

    int64_t intervals = settings->interval == CV_COUNTS_STEPS ? cv_max(0, steps - warmup) : epochs;
    double rate = schedule->config.def->rate(&schedule->context, intervals);

    if (steps < warmup)
        return rate * (double)(steps + 1) / (double)warmup;
    return rate;
}

void cv_lr_schedule_observe(cv_lr_schedule *schedule, double value)
{
    if (schedule->config.def->observe)
        schedule->config.def->observe(&schedule->context, value);
}

void cv_lr_schedule_list_state(cv_lr_schedule *schedule, const char *prefix, cv_state *state)
{
    if (schedule->config.def->list_state)
        schedule->config.def->list_state(schedule->context.memory, prefix, state);
}
