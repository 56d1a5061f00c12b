/* `fit`, for other commands. */
#ifndef CV_FIT_FIT_H
#define CV_FIT_FIT_H

#include "launch/site.h"
#include "run/files/run_folder.h"
#include "run/setup/dry_run.h"

/* That the run could go on from this folder's checkpoint or, if there is none, start. It writes nothing. */
bool cv_fit_check_start(cv_experiment *e, const cv_dry_run *dry, const char *folder, cv_error *err);

/* Checks and trains. Returns the run's summary, with its `folder` and, if it was interrupted, the `signal`. */
json_t *cv_fit_train(cv_site *site, cv_experiment *e, cv_run_request request, cv_error *err);

#endif
