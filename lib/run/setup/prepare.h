/* Making a claimed folder ready for the ranks. */
#ifndef CV_RUN_SETUP_PREPARE_H
#define CV_RUN_SETUP_PREPARE_H

#include "formats/formats.h"
#include "run/files/run_folder.h"
#include "run/setup/experiment.h"

/* Writes config.yaml, and takes the logs, `best` and the kept epochs back to where `resumed` was saved. That is NULL
 * for a new run. */
bool cv_run_prepare(const cv_run_folder *folder, cv_experiment *e, const cv_safetensors *resumed, cv_error *err);

#endif
