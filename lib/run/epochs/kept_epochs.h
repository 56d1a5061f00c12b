/* Writing and removing the checkpoints that checkpoint.top_k and checkpoint.every_n_epochs keep, as epochs end. */
#ifndef CV_RUN_EPOCHS_KEPT_EPOCHS_H
#define CV_RUN_EPOCHS_KEPT_EPOCHS_H

#include "run/checkpoint.h"
#include "run/epochs/top_epochs.h"

/* Call it before the epoch's `last` is saved, so that a run that is killed in between does it again. A provisional
 * epoch may get a checkpoint, but displaces none, since a longer run will take it back. */
bool cv_kept_epochs_update(const cv_run_state *run, const char *folder, cv_top_epochs *top, const cv_log_row *row,
                           bool is_provisional, cv_error *err);

#endif
