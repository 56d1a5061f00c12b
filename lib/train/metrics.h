/* Metrics are of a whole split: functions of sums over all its samples, or of all their scores. */
#ifndef CV_METRICS_H
#define CV_METRICS_H

#include "layers/layers.h"

enum { CV_MAX_METRICS = 15, CV_MAX_LOSSES = 8, CV_MAX_FIGURES = 1 + CV_MAX_METRICS + CV_MAX_LOSSES, CV_MAX_TOTALS = 3 };

/* NaN where undefined. */
typedef struct {
    int64_t samples;
    double values[CV_MAX_FIGURES];
} cv_figures;

/* For each sample in the order of the epoch: scores (classes, pixels) and labels (pixels). */
typedef struct {
    float *scores, *labels;
    int64_t samples, classes, pixels, ignored_label;
} cv_scores;

/* What a pass has found. */
typedef struct {
    const double *sums; /* the metric's totals, end to end */
    int64_t classes;
    double peak; /* the largest |y|^2 */
} cv_findings;

/* A metric has `record` and `figure`, or else `rank`. Each gives NaN where the metric is undefined. */
typedef struct {
    cv_kind kind;
    bool maximises, is_on_classes, needs_peak;
    void (*record)(cv_graph *g, const cv_loss *loss, cv_value output, cv_value totals[CV_MAX_TOTALS]);
    double (*figure)(const cv_findings *found);
    bool (*rank)(const cv_scores *scores, cv_transport *transport, double *value, cv_error *err);
} cv_metric_def;

extern const cv_registry cv_metrics;

/* It keeps up this rank's heartbeat on the transport. */
bool cv_auroc(const cv_scores *scores, cv_transport *transport, double *value, cv_error *err);
/* What it allocates for this many samples or pixels. */
size_t cv_auroc_bytes(int64_t items);
void cv_ssim_record(cv_graph *g, const cv_loss *loss, cv_value output, cv_value totals[CV_MAX_TOTALS]);
/* Each sample's largest |y|^2. */
cv_value cv_peak_power(cv_graph *g, cv_value y);

#endif
