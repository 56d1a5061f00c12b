/* What can be known of a run before it starts. These write nothing, and log their warnings. */
#ifndef CV_FIT_CHECKS_H
#define CV_FIT_CHECKS_H

#include "launch/site.h"
#include "run/setup/dry_run.h"

/* Chooses the device, opens the data, and records the model. Returns that dry run of training. */
cv_dry_run *cv_fit_check(const cv_site *site, cv_experiment *e, cv_error *err);

/* That the model can be evaluated on the test split. This opens that split, so the experiment is no longer one to
 * train. */
bool cv_fit_check_test(cv_experiment *e, const cv_dry_run *training, cv_error *err);

#endif
