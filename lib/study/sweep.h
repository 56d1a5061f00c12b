/* A sweep's grid: the keys that it varies, their values, and a run for each combination. The first key varies slowest.
 * A sweep's folder keeps its grid in sweep.json. */
#ifndef CV_STUDY_SWEEP_H
#define CV_STUDY_SWEEP_H

#include "base/memory.h"
#include "base/text.h"

enum { CV_MAX_SWEEP_RUNS = 10000, CV_MAX_SWEPT_KEYS = 13 }; /* 14 keys of two values would be too many runs */

typedef struct {
    const char *key;
    const char **values;
    int count;
} cv_swept_key;

/* All zeros is a sweep of one run. */
typedef struct {
    cv_swept_key keys[CV_MAX_SWEPT_KEYS];
    int key_count;
} cv_sweep;

/* Cuts `text` at the commas that are outside brackets and quotes. The values lose the spaces around them. */
bool cv_swept_key_parse(cv_swept_key *swept, const char *key, const char *text, cv_arena *arena, cv_error *err);

/* The key must have several values, which it borrows. */
bool cv_sweep_add(cv_sweep *sweep, cv_swept_key swept, cv_error *err);

int cv_sweep_run_count(const cv_sweep *sweep);
const char *cv_sweep_value(const cv_sweep *sweep, int run, int key);

/* The run's folder within the sweep's, such as seed=0_optimizer.lr=0.01. It follows from the run's own values, so
 * adding values to a sweep moves no run. */
cv_short_text cv_sweep_run_name(const cv_sweep *sweep, int run);

/* In a sweep's folder, beside its grid and its runs. */
#define CV_SWEEP_TABLE "sweep.csv"
#define CV_SWEEP_LOCK "sweep.lock"

bool cv_is_sweep_folder(const char *folder);
/* Whether the path is of one of a sweep's own files. */
bool cv_sweep_folder_claims(const char *path);

bool cv_sweep_read(cv_sweep *sweep, const char *folder, cv_arena *arena, cv_error *err);
bool cv_sweep_write(const cv_sweep *sweep, const char *folder, cv_error *err);

#endif
