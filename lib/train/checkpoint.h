/* Checkpoints. docs/runs.md describes the format. */
#ifndef CV_CHECKPOINT_H
#define CV_CHECKPOINT_H

#include "train/trainer.h"

static inline const char *cv_stored_dtype(cv_dtype dtype)
{
    return dtype == CV_C64 ? "C64" : "F32";
}

/* Refuses a safetensors file that is not a checkpoint of a format that this version reads. */
cv_safetensors *cv_checkpoint_read(const char *path, cv_error *err);
bool cv_checkpoint_counters(const cv_safetensors *file, cv_counters *counters, cv_error *err);
/* Refuses, by key, an experiment that would not go on as the saved one would have. */
bool cv_checkpoint_check_resume(const cv_safetensors *file, cv_experiment *e, cv_error *err);
bool cv_checkpoint_restore(cv_trainer *t, const cv_safetensors *file, cv_error *err);
/* `spec` is the text to store. */
bool cv_checkpoint_write(const cv_trainer *t, const char *spec, const char *path, cv_error *err);

#endif
