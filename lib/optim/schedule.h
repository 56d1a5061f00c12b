/* A learning-rate schedule at work. */
#ifndef CV_OPTIM_SCHEDULE_H
#define CV_OPTIM_SCHEDULE_H

#include "objective/monitor.h"
#include "optim/schedule_def.h"

extern const cv_registry cv_lr_schedules;

/* What a spec has chosen. */
typedef struct {
    const cv_lr_schedule_def *def; /* NULL for a constant rate */
    const cv_lr_schedule_settings *settings;
    cv_monitor monitor; /* of a schedule that watches the log */
} cv_lr_schedule_config;

typedef struct {
    cv_lr_schedule_config config;
    cv_lr_schedule_context context;
} cv_lr_schedule;

/* `base` is the optimiser's lr. It borrows the settings. */
bool cv_lr_schedule_open(cv_lr_schedule *schedule, cv_lr_schedule_config config, double base, cv_error *err);
void cv_lr_schedule_close(cv_lr_schedule *schedule);

/* For the next step, when this many epochs and steps are finished. */
double cv_lr_schedule_rate(const cv_lr_schedule *schedule, int64_t epochs, int64_t steps);

/* At the end of an epoch, gives it the value of its monitor, which is NaN if the epoch has none. It does nothing for a
 * schedule that watches no column. */
void cv_lr_schedule_observe(cv_lr_schedule *schedule, double value);

void cv_lr_schedule_list_state(cv_lr_schedule *schedule, const char *prefix, cv_state *state);

#endif
