/* Optimisers and schedules, with PyTorch's arguments and defaults. */
#ifndef CV_OPTIMIZERS_H
#define CV_OPTIMIZERS_H

#include "ops/attributes.h"
#include "yaml/yaml.h"

typedef struct {
    cv_kind kind;
    bool (*check)(const cv_yaml *args, cv_error *err);
    /* PyTorch's name for a slot of state, or NULL if these arguments do not need it or any later one. */
    const char *(*slot_name)(const cv_yaml *args, int slot);
    /* For a step counted from 1, on complex weights. The caller fills in the divisor and the clipping. */
    cv_update (*update)(const cv_yaml *args, double rate, int64_t step);
} cv_optimizer_def;
extern const cv_registry cv_optimizers;

typedef struct {
    cv_kind kind;
    /* The rate after `ticks` epochs, or steps. NULL for `plateau`, whose rate is part of the run's state. */
    double (*rate)(const cv_yaml *args, double base, int64_t ticks);
} cv_schedule_def;
extern const cv_registry cv_schedules;

#endif
