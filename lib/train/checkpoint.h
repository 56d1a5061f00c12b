/* Checkpoints. docs/runs.md describes the format. */
#ifndef CV_CHECKPOINT_H
#define CV_CHECKPOINT_H

#include "run/checkpoint_file.h"
#include "train/trainer.h"

static inline const char *cv_stored_dtype(cv_dtype dtype)
{
    return dtype == CV_C64 ? "C64" : "F32";
}

bool cv_checkpoint_restore(cv_trainer *t, const cv_safetensors *file, cv_error *err);
/* `spec` is the text to store. */
bool cv_checkpoint_write(const cv_trainer *t, const char *spec, const char *path, cv_error *err);

#endif
