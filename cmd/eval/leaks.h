/* Whether overrides have put samples that a checkpoint was trained on into the split that is to be scored. */
#ifndef CV_EVAL_LEAKS_H
#define CV_EVAL_LEAKS_H

#include "run/setup/experiment.h"

/* `e` is the checkpoint's experiment under the overrides, with the split open. Nothing is said if the training data
 * cannot be found. */
void cv_warn_of_leaks(const cv_experiment *e, cv_split_id split, cv_overrides overrides);

/* Whether the override is of this split, or of something in it. */
bool cv_override_is_of_split(const cv_override *override, cv_split_id split);

#endif
