/* Metrics are of a whole split: either a ratio of two sums over all samples, or a function of all their scores. */
#ifndef CV_METRICS_H
#define CV_METRICS_H

#include "layers/layers.h"

enum { CV_MAX_METRICS = 15, CV_MAX_FIGURES = 1 + CV_MAX_METRICS };

/* For each sample in the order of the epoch: scores (classes, pixels) and labels (pixels). */
typedef struct {
    float *scores, *labels;
    int64_t samples, classes, pixels, ignored_label;
} cv_scores;

/* A metric has one of the two functions. */
typedef struct {
    cv_kind kind;
    bool maximises, is_on_classes;
    void (*record)(cv_graph *g, const cv_loss *loss, cv_value output, cv_value terms_and_weights[2]);
    bool (*rank)(const cv_scores *scores, double *value, cv_error *err); /* NaN if undefined */
} cv_metric_def;
extern const cv_registry cv_metrics;

bool cv_auroc(const cv_scores *scores, double *value, cv_error *err);

#endif
