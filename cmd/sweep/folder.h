/* A sweep's folder: its grid, its table, and a folder for each run. The tasks of an array may share it. */
#ifndef CV_SWEEP_FOLDER_H
#define CV_SWEEP_FOLDER_H

#include "sweep/plan.h"

/* That the sweep would lose nothing that is there. It writes nothing. */
bool cv_sweep_folder_check(const cv_sweep_plan *plan, cv_error *err);

/* Makes the folder, and writes the grid. */
bool cv_sweep_folder_make(const cv_sweep_plan *plan, cv_error *err);

/* Reads every run into the plan's study, as it is now, and writes sweep.csv. */
bool cv_sweep_folder_update(cv_sweep_plan *plan, cv_error *err);

/* Notes a failure in the run's summary, where the table and the report find it. */
void cv_sweep_folder_mark_failed(const cv_sweep_plan *plan, int run, const cv_error *cause);

#endif
