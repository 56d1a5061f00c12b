/* The names of the checkpoints that are kept by epoch: epoch-N.safetensors, with N as in the log. */
#ifndef CV_RUN_EPOCHS_NAMES_H
#define CV_RUN_EPOCHS_NAMES_H

#include "formats/paths.h"

#include <stdint.h>

cv_path cv_epoch_path(const char *folder, int64_t epoch);

/* The N of such a name, or 0 for any other. */
int64_t cv_epoch_of_name(const char *name);

bool cv_epoch_files_exist(const char *folder);

/* Removes what killed writers of such files have left. */
void cv_epoch_files_remove_unfinished(const char *folder);

#endif
