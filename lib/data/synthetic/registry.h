/* The generators that a spec can choose. */
#ifndef CV_DATA_SYNTHETIC_REGISTRY_H
#define CV_DATA_SYNTHETIC_REGISTRY_H

#include "yaml/registry.h"

/* Each kind is the head of a cv_generator. */
extern const cv_registry cv_generators;

#endif
