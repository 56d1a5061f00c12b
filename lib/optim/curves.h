/* The schedules whose rate is a function of the count of epochs or steps. They are PyTorch's. */
#ifndef CV_OPTIM_CURVES_H
#define CV_OPTIM_CURVES_H

#include "optim/schedule_def.h"

extern const cv_lr_schedule_def cv_constant_schedule, cv_step_schedule, cv_multi_step_schedule, cv_exponential_schedule,
    cv_cosine_schedule;

#endif
