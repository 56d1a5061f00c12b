/* Telling a run's own epoch-N.safetensors from any other file of that name. The experiment's data must be open. */
#ifndef CV_RUN_EPOCHS_OWNERSHIP_H
#define CV_RUN_EPOCHS_OWNERSHIP_H

#include "run/setup/experiment.h"

/* An `every_n` of 0 takes none. */
static inline bool cv_is_nth_epoch(int64_t every_n, int64_t epoch)
{
    return every_n > 0 && epoch % every_n == 0;
}

/* Whether the experiment's run saved it for that row of the log, which may have been provisional. */
bool cv_is_checkpoint_of_epoch(const char *path, const cv_experiment *e, int64_t epoch);

/* Removes the folder's checkpoint of that epoch, unless it is read-only or not the run's own. */
void cv_epoch_checkpoint_remove(const char *folder, const cv_experiment *e, int64_t epoch);

/* Makes it read-only, and so safe from that. False if it is not there, or not the run's own, or cannot be changed. */
bool cv_epoch_checkpoint_protect(const char *folder, const cv_experiment *e, int64_t epoch);

#endif
