/* What an objective has found over some batches, and the results that follow from it. */
#ifndef CV_OBJECTIVE_RESULTS_H
#define CV_OBJECTIVE_RESULTS_H

#include "objective/objective.h"
#include "objective/parts.h"

typedef struct {
    double *sums; /* the groups', end to end */
    int64_t samples;

    /* By metric, of those that need them: */
    double peaks[CV_MAX_METRICS];
    cv_scores scores[CV_MAX_METRICS];
    cv_parts parts[CV_MAX_METRICS];
} cv_observations;

/* Refuses two recordings of an objective, for samples of different shapes, whose observations cannot be added up. */
bool cv_objectives_check_alike(const cv_objective *a, const cv_objective *b, cv_error *err);

cv_metric_by_part cv_objective_metric_by_part(const cv_objective *objective, int metric);

bool cv_objective_results(const cv_objective *objective, const cv_observations *observed, cv_transport *transport,
                          cv_results *results, cv_error *err);

#endif
