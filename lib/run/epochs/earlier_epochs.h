/* Taking a folder's epoch-N.safetensors back to where a resumed checkpoint was saved. */
#ifndef CV_RUN_EPOCHS_EARLIER_EPOCHS_H
#define CV_RUN_EPOCHS_EARLIER_EPOCHS_H

#include "run/files/checkpoint_file.h"
#include "run/files/run_folder.h"
#include "run/setup/experiment.h"

typedef struct {
    const char *checkpoint;
    cv_run_position at;
    const char *origin;     /* the folder of the run's earlier part, or NULL */
    int64_t every_n_epochs; /* that the run's own folder has had so far */
} cv_earlier_part;

/* What the folder's config.yaml has for checkpoint.every_n_epochs, or 0. */
int64_t cv_earlier_every_n_epochs(const cv_run_folder *folder);

/* The folder's log and its `best` must have been taken back already. */
bool cv_earlier_epochs_restore(const cv_run_folder *folder, const cv_experiment *e, const cv_earlier_part *earlier,
                               cv_error *err);

#endif
