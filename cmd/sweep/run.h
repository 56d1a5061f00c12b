/* One run of a sweep. Both of these are for a process of their own. */
#ifndef CV_SWEEP_RUN_H
#define CV_SWEEP_RUN_H

#include "sweep/plan.h"

/* Makes the checks of `fit`, and those of the test split, and writes nothing. */
bool cv_sweep_check_run(const cv_sweep_plan *plan, int run, cv_error *err);

/* Trains on this job's share of the cores or GPUs, and then measures the test split, if there is one. */
bool cv_sweep_do_run(const cv_sweep_plan *plan, int run, int job, cv_error *err);

#endif
