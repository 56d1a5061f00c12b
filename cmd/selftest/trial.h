/* A short training on one of the self-test's networks, and how it compares with another. */
#ifndef CV_SELFTEST_TRIAL_H
#define CV_SELFTEST_TRIAL_H

#include "run/client.h"

/* Start from zeros. */
typedef struct {
    cv_session *session;
    cv_split_feed feed;
    cv_split_evaluation evaluation;

    float *before, *after; /* all the tensors */
    cv_results results;    /* after training */
} cv_trial;

/* Trains for whole epochs, until it has taken so many steps. Close it even if this fails. */
bool cv_trial_run(cv_trial *trial, cv_experiment *e, cv_rank rank, int64_t steps, cv_error *err);
void cv_trial_close(cv_trial *trial);

/* Of the tensors and the results. */
cv_short_text cv_trial_digest(const cv_trial *trial);
bool cv_trials_have_same_bits(const cv_trial *a, const cv_trial *b);

typedef struct {
    double share;      /* of what is allowed */
    const char *where; /* a tensor, the loss or a metric */
} cv_trial_error;

cv_trial_error cv_trial_worst_error(const cv_trial *got, const cv_trial *want, double tolerance);

#endif
