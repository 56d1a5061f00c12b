/* The schedule that lowers the rate when a column of the log stops improving: PyTorch's ReduceLROnPlateau. */
#ifndef CV_OPTIM_PLATEAU_H
#define CV_OPTIM_PLATEAU_H

#include "optim/schedule_def.h"

extern const cv_lr_schedule_def cv_plateau_schedule;

#endif
