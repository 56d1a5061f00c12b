/* A metric with `per` is found for each part of a split, a group or a sample, and is the mean over the parts for which
 * it is defined. */
#ifndef CV_OBJECTIVE_PARTS_H
#define CV_OBJECTIVE_PARTS_H

#include "objective/metric.h"

/* One metric, as the functions below need it. */
typedef struct {
    const cv_metric_def *def;
    const cv_yaml *args;
    cv_per per;
    int64_t classes;
} cv_metric_by_part;

/* What a metric of totals has found so far. For groups, the table has a row for each. A sample is finished as soon as
 * it is added, so for samples there is one row, in which their results add up. */
typedef struct {
    double *table;
    int64_t rows, width;
    int64_t first_touched, end_touched; /* the rows outside these are zeros */
} cv_parts;

/* For a metric whose totals are `length` numbers for a sample. Free the table. */
bool cv_parts_create(cv_parts *parts, int64_t rows, int64_t length, cv_error *err);
void cv_parts_reset(cv_parts *parts);

/* `found` has the sample's largest |y|^2, or 0, and then its totals. */
void cv_parts_add(cv_parts *parts, const cv_metric_by_part *metric, int64_t group, const float *found);
double cv_parts_mean(const cv_parts *parts, const cv_metric_by_part *metric);

/* A group's largest |y|^2, as far as it is known. */
void cv_parts_raise_peak(cv_parts *parts, int64_t group, double peak);
double cv_parts_peak(const cv_parts *parts, int64_t group);

/* The same mean for a metric of scores. */
bool cv_parts_mean_of_scores(const cv_scores *scores, const cv_metric_by_part *metric, cv_transport *transport,
                             double *mean, cv_error *err);

#endif
