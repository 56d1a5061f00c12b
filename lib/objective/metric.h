/* What a kind of metric says of itself. A metric is of a whole split: a function of totals over all its samples, or of
 * all their scores. So it does not depend on the batches. */
#ifndef CV_OBJECTIVE_METRIC_H
#define CV_OBJECTIVE_METRIC_H

#include "comm/transport.h"
#include "objective/loss.h"

#include <math.h>

enum { CV_MAX_TOTALS = 3 };

/* Totals that one or more metrics are made from. Metrics with the same ones share them. */
typedef struct {
    const char *name; /* in a checkpoint */
    /* Fills in the first few totals. `loss` is on classes or on values, as the metric asks. */
    void (*record)(cv_graph *g, const cv_loss *loss, cv_value output, cv_value totals[CV_MAX_TOTALS]);
} cv_totals_def;

/* For each sample in the order of the epoch: scores (classes, pixels) and labels (pixels). */
typedef struct {
    float *scores, *labels;
    int64_t samples, classes, pixels;
    int64_t ignored_label;
} cv_scores;

/* What a pass over a split has found. */
typedef struct {
    const double *sums; /* the metric's totals, end to end */
    int64_t classes;
    double peak; /* the largest |y|^2 */
} cv_findings;

/* A metric has `totals` and `from_totals`, or else `from_scores`. Both give NaN where it is undefined. */
typedef struct {
    cv_kind kind;
    bool maximises;
    bool is_on_classes;
    bool needs_peak;

    const cv_totals_def *totals;
    double (*from_totals)(const cv_findings *found);

    /* It must keep up this rank's heartbeat on the transport. */
    bool (*from_scores)(const cv_scores *scores, cv_transport *transport, double *value, cv_error *err);
    size_t working_bytes; /* that from_scores allocates for each label */
} cv_metric_def;

/* Of the first total to the second. */
static inline double cv_ratio_of_totals(const cv_findings *found)
{
    return found->sums[1] > 0 ? found->sums[0] / found->sums[1] : NAN;
}

#endif
