/* What a kind of metric says of itself. A metric is of a whole split: a function of totals over all its samples, or of
 * all their scores. So it does not depend on the batches. */
#ifndef CV_OBJECTIVE_METRIC_H
#define CV_OBJECTIVE_METRIC_H

#include "comm/transport.h"
#include "objective/loss.h"

#include <math.h>

enum { CV_MAX_TOTALS = 3 };

/* What a metric is found for, before the mean is taken. These are in the order of CV_PER_ARG's words. */
typedef enum { CV_PER_SPLIT, CV_PER_GROUP, CV_PER_SAMPLE } cv_per;

/* clang-format off */
#define CV_PER_ARG \
    {"per", CV_ARG_WORD, .words = "split group sample", .implied = "split", \
     .help = "`group` or `sample` finds it for each of those, and takes the mean."}
#define CV_METRIC_ARGS CV_PER_ARG, CV_OPERAND_ARGS
/* clang-format on */

/* The table of a metric that has no arguments but CV_METRIC_ARGS. Any other table must have those too. */
extern const cv_arg cv_metric_args[];

/* What a metric's totals are recorded from. */
typedef struct {
    const cv_yaml *args;
    const cv_operands *operands;
    const cv_loss *compared; /* with the fields for classes or for values, as the metric asks */
    bool is_by_sample;       /* each sample keeps its own totals */
} cv_measured;

/* Totals that one or more metrics are made from. Those with the same operands and no other arguments share them. */
typedef struct {
    const char *name; /* in a checkpoint */
    /* Fills in the first few totals. */
    void (*record)(cv_graph *g, const cv_measured *measured, cv_value totals[CV_MAX_TOTALS]);
} cv_totals_def;

/* The totals of a metric: the sum of x, that of each of its channels, and how many elements it has. */
cv_value cv_metric_total(cv_graph *g, const cv_measured *measured, cv_value x);
cv_value cv_metric_channel_totals(cv_graph *g, const cv_measured *measured, cv_value x);
cv_value cv_metric_count(cv_graph *g, const cv_measured *measured, cv_value x);

/* For each sample in the order of the epoch: scores (classes, pixels) and labels (pixels). */
typedef struct {
    float *scores, *labels;
    float *groups; /* NULL unless the metric is for each group */
    int64_t samples, classes, pixels;
    int64_t ignored_label;
} cv_scores;

/* What a pass over a split has found. */
typedef struct {
    const cv_yaml *args;
    const double *sums; /* the metric's totals, end to end */
    int64_t classes;
    double peak; /* the largest |y|^2 */
} cv_findings;

/* A metric has `totals` and `from_totals`, or else `from_scores`. Both give NaN where it is undefined. */
typedef struct {
    cv_kind kind;
    bool maximises;
    enum { CV_COMPARES_VALUES, CV_COMPARES_CLASSES, CV_COMPARES_NOTHING } compares;
    const char *extra_key; /* a further argument that is an expression, or NULL */
    bool needs_peak;
    bool extra_is_range; /* if that argument is left out, then for a group it is the group's largest |y| */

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
