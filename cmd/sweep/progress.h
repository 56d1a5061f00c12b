/* A sweep's progress, on standard error: a line for each run that ends, and the runs done and the time left. */
#ifndef CV_SWEEP_PROGRESS_H
#define CV_SWEEP_PROGRESS_H

#include "sweep/plan.h"

typedef struct {
    const cv_sweep_plan *plan;
    double *shares; /* by run: how much of it is done, from 0 to 1 */
    bool *is_running;
    int ended;

    double first_done; /* the sum of the shares at the start */
    double started_at, shown_at;
} cv_sweep_progress;

bool cv_sweep_progress_begin(cv_sweep_progress *progress, cv_sweep_plan *plan, cv_error *err);
void cv_sweep_progress_start_run(cv_sweep_progress *progress, int run);
void cv_sweep_progress_end_run(cv_sweep_progress *progress, int run, const cv_error *outcome);
/* It may be called at any rate. */
void cv_sweep_progress_update(cv_sweep_progress *progress);
void cv_sweep_progress_end(void);

#endif
