/* The optimisers, by name and by number. */
#ifndef CV_OPTIM_REGISTRY_H
#define CV_OPTIM_REGISTRY_H

#include "optim/definition.h"

extern const cv_registry cv_optimizers;

/* The number that back ends know its update rule by; -1 if it is not in list.h. */
int cv_optimizer_rule(const cv_optimizer_def *def);

#endif
