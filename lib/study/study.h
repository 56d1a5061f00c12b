/* A study: runs, side by side. Those that differ only in a seed or a fold are repeats of one *setting*. */
#ifndef CV_STUDY_STUDY_H
#define CV_STUDY_STUDY_H

#include "base/names.h"
#include "study/history.h"
#include "study/sweep.h"

typedef struct {
    const cv_history **runs; /* in the study's order */
    int count;
    int finished;      /* only these count towards its figures */
    const char *label; /* such as "optimizer.lr=0.01, vars.width=8" */
    double cost;       /* by which it is ranked, least first; NaN comes last */
} cv_setting;

/* Start from zeros, and close it even if reading fails. */
typedef struct {
    cv_history *runs;
    int run_count;
    bool is_a_sweep; /* so its runs' `values` are the swept ones */

    /* Once they are compared: */
    cv_names differences; /* the keys whose values differ, but for seeds and folds */
    cv_names repeats;     /* the seeds and folds that differ */
    cv_names keys;        /* as many of the differences as a table can show, and enough to tell the settings apart */
    cv_names figures;     /* the columns that a table shows, such as test_accuracy and val_loss */
    const char *ranked_by;
    cv_setting *settings; /* best first */
    int setting_count;

    cv_arena arena;
} cv_study;

/* Each folder is that of a run, of a sweep, or one whose own folders are runs. It borrows them. */
bool cv_study_read(cv_study *study, const char *const *folders, int count, cv_error *err);

/* Names the runs of a sweep, all of them pending, and reads none. It borrows the sweep's texts. */
bool cv_study_add_sweep(cv_study *study, const cv_sweep *sweep, const char *folder, cv_error *err);

/* Once, when the runs have all their figures. */
bool cv_study_compare(cv_study *study, cv_error *err);

void cv_study_close(cv_study *study);

/* Whether the last part of a dotted key is one of those words. */
bool cv_is_seed_or_fold(const char *key);

/* The deviation is that of a sample, with count - 1. It is NaN for one value, and so is the mean for none. */
typedef struct {
    double mean, deviation;
    int count;
} cv_spread;

/* Start from zeros. Welford's way, which loses no digits where the values are close. */
typedef struct {
    double mean, squares; /* the latter is the sum of squared distances from the mean */
    int count;
} cv_moments;

/* A NaN is left out. */
void cv_moments_add(cv_moments *moments, double value);
cv_spread cv_moments_spread(const cv_moments *moments);

/* Over the setting's finished runs. */
cv_spread cv_setting_spread(const cv_setting *setting, const char *figure);

/* "" if its runs lack the key. */
const char *cv_setting_value(const cv_setting *setting, const char *key);

#endif
