/* What can be read from a checkpoint without a model. docs/runs.md describes the format. */
#ifndef CV_RUN_FILES_CHECKPOINT_FILE_H
#define CV_RUN_FILES_CHECKPOINT_FILE_H

#include "formats/formats.h"

#define CV_CHECKPOINT_FORMAT "2"

/* Refuses a safetensors file that is not a checkpoint of a format that this version reads. */
cv_safetensors *cv_checkpoint_read(const char *path, cv_error *err);

/* Where its run stood. */
typedef struct {
    int64_t epoch; /* epochs finished */
    int64_t batch; /* batches finished in the next one */
    int64_t step;
    int64_t best_epoch; /* counted from 1; 0 for none */
} cv_run_position;

bool cv_checkpoint_position(const cv_safetensors *file, cv_run_position *position, cv_error *err);

#endif
