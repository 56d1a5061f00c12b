/* Whether an experiment may go on from a checkpoint. */
#ifndef CV_RUN_SETUP_RESUME_H
#define CV_RUN_SETUP_RESUME_H

#include "formats/formats.h"
#include "run/setup/experiment.h"

/* Reads a checkpoint, and refuses, by key, an experiment that would not go on as the saved one would have. The
 * experiment's data must be open. */
cv_safetensors *cv_resume_read(const char *path, cv_experiment *e, cv_error *err);

/* Whether a checkpoint has the experiment's spec and data, whatever its length. */
bool cv_resume_is_same_run(const cv_safetensors *file, const cv_experiment *e);

/* The text that the experiment's checkpoints store, for the caller to free. */
char *cv_resume_stored_spec(cv_experiment *e, cv_error *err);

#endif
