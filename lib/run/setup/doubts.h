/* Warnings on data that opens, but may not be what the user means. */
#ifndef CV_RUN_SETUP_DOUBTS_H
#define CV_RUN_SETUP_DOUBTS_H

#include "run/setup/experiment.h"

/* For an experiment whose data is open. `wanted` has a bit for each split that will be used. */
void cv_warn_of_doubts(const cv_experiment *e, unsigned wanted);

#endif
