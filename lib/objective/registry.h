/* The losses and the metrics, by name. */
#ifndef CV_OBJECTIVE_REGISTRY_H
#define CV_OBJECTIVE_REGISTRY_H

#include "yaml/yaml.h"

extern const cv_registry cv_losses, cv_metrics;

#endif
