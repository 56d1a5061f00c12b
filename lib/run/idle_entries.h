/* A model may have entries that only its training needs, such as a critic with a linear head, or that come after the
 * layer whose output is wanted. They are left out of a prediction, so that they do not hold it to the size that they
 * were trained on. */
#ifndef CV_RUN_IDLE_ENTRIES_H
#define CV_RUN_IDLE_ENTRIES_H

#include "engine/samples.h"
#include "run/setup/experiment.h"

/* For the experiment's `shown_layer`. The list is in its arena. It finds none unless a checkpoint has all the weights,
 * and the types of the inputs. */
bool cv_experiment_find_idle_entries(cv_experiment *e, cv_idle_entries *idle, cv_error *err);

#endif
