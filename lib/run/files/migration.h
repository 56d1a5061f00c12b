/* Reading checkpoints of older formats as if they were of today's. */
#ifndef CV_RUN_FILES_MIGRATION_H
#define CV_RUN_FILES_MIGRATION_H

#include "formats/formats.h"
#include "objective/objective.h"

/* Gives `*current` the file's tensors, and its state under today's names. It borrows from the file, and the caller
 * frees its arena, even after a failure. Without the run's `objective`, the open epoch's sums are left out. */
bool cv_checkpoint_migrate(const cv_safetensors *file, const cv_objective *objective, cv_safetensors *current,
                           cv_error *err);

#endif
