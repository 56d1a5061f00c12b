/* The parts of a spec that are chosen by name: losses, metrics, the optimiser, the schedule, and monitored columns. */
#ifndef CV_CONFIG_CHOICES_H
#define CV_CONFIG_CHOICES_H

#include "config/draft.h"

/* The config's `validates` must be settled. */
bool cv_config_resolve_choices(const cv_config_draft *draft);

#endif
