/* Saving a run, and restoring it. docs/runs.md describes the format. */
#ifndef CV_RUN_CHECKPOINT_H
#define CV_RUN_CHECKPOINT_H

#include "engine/session.h"
#include "run/monitors.h"
#include "run/setup/experiment.h"

/* All that a checkpoint holds. */
typedef struct {
    cv_experiment *experiment;
    const char *spec; /* the text to store */
    cv_session *session;
    cv_monitors *monitors;
} cv_run_state;

/* One rank does it. The session must have been checked since its last step. */
bool cv_checkpoint_write(const cv_run_state *run, const char *path, cv_error *err);

/* From a checkpoint of any format that cv_checkpoint_read takes. All ranks call it together. */
bool cv_checkpoint_restore(const cv_run_state *run, const cv_safetensors *file, cv_error *err);

#endif
