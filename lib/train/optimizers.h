/* Optimisers and schedules, with PyTorch's arguments and defaults. */
#ifndef CV_OPTIMIZERS_H
#define CV_OPTIMIZERS_H

#include "optim/registry.h"
#include "yaml/yaml.h"

typedef struct {
    cv_kind kind;
    /* The rate after `ticks` epochs, or steps. NULL for `plateau`, whose rate is part of the run's state. */
    double (*rate)(const cv_yaml *args, double base, int64_t ticks);
} cv_schedule_def;
extern const cv_registry cv_schedules;

#endif
