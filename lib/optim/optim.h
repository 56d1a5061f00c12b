/* Optimisers and learning-rate schedules, with PyTorch's arguments and defaults. Each keeps its own state, by name. */
#ifndef CV_OPTIM_H
#define CV_OPTIM_H

#include "optim/optimizer.h"
#include "optim/registry.h"
#include "optim/schedule.h"

#endif
