/* An objective: what is minimised, and all that is logged beside it. It is recorded into a model's graph, as totals
 * over the global batch. Those add up over the batches of a split, and the results follow from them. */
#ifndef CV_OBJECTIVE_OBJECTIVE_H
#define CV_OBJECTIVE_OBJECTIVE_H

#include "objective/loss.h"
#include "objective/metric.h"

enum {
    CV_MAX_LOSSES = 16,
    CV_MAX_METRICS = 32,
    CV_MAX_RESULTS = 96, /* of an objective, and of all a spec's objectives together */
};
_Static_assert(1 + CV_MAX_METRICS + CV_MAX_LOSSES <= CV_MAX_RESULTS, "one objective always fits");

typedef struct {
    const cv_loss_def *def;
    const cv_yaml *args;
    const char *name; /* its own, or its kind's; unique in the list */
    cv_written_operands operands;
    double scale;
} cv_loss_config;

typedef struct {
    const cv_metric_def *def;
    const cv_yaml *args;
    const char *name;
    cv_written_operands operands;
    cv_per per;
} cv_metric_config;

/* What a spec has chosen. */
typedef struct {
    const char *phase; /* its name, or NULL */
    cv_loss_config losses[CV_MAX_LOSSES];
    int loss_count;
    cv_metric_config metrics[CV_MAX_METRICS];
    int metric_count;

    /* "loss", then the metrics, and then, if there are several losses, each of those. */
    const char *result_names[CV_MAX_RESULTS];
    int result_count;
} cv_objective_config;

static inline int cv_result_of_metric(int metric)
{
    return 1 + metric;
}

static inline int cv_result_of_part(const cv_objective_config *config, int loss)
{
    return 1 + config->metric_count + loss;
}

/* Of a split, in the order of `result_names`, or of a config's columns; NaN where one is undefined. */
typedef struct {
    int64_t samples;
    double values[CV_MAX_RESULTS];
} cv_results;

/* Totals that belong together, such as a numerator and its denominator. */
typedef struct {
    const char *name;
    cv_value totals[CV_MAX_TOTALS];
    int count;
    int64_t offset, length; /* in doubles, with all the groups end to end */
} cv_total_group;

/* The totals of a loss's group, whose ratio is the loss. The denominator counts the terms, each with the weight of its
 * class if it has one. */
enum { CV_TERMS, CV_DENOMINATOR };

/* A metric in a graph. */
typedef struct {
    cv_operands operands;
    cv_loss compared;

    /* For each sample, if the metric needs them: */
    cv_value scores; /* which go with the labels of `compared` */
    cv_value peaks;
    cv_value by_sample;   /* of a metric with `per`: what cv_parts_add takes */
    cv_value range;       /* an input, which must be the largest |y| of the sample's group */
    cv_value range_peaks; /* the sample's own largest |y|^2, to find that from */
} cv_metric;

typedef struct {
    const cv_objective_config *config;
    cv_operands loss_operands[CV_MAX_LOSSES];
    cv_loss losses[CV_MAX_LOSSES];
    cv_metric metrics[CV_MAX_METRICS];

    /* What is minimised is the sum of these over the global batch, divided by the first group's CV_DENOMINATOR. */
    cv_value terms;
    /* In a list, a loss whose denominator depends on the labels is multiplied by such a setting, which must be the
     * count of a whole step's samples over that denominator. NULL for any other loss. */
    cv_value factors[CV_MAX_LOSSES];

    cv_total_group groups[CV_MAX_RESULTS];
    int group_count;
    int64_t sum_count;                              /* doubles, in all the groups */
    const cv_total_group *group_of[CV_MAX_RESULTS]; /* by result; NULL for a metric of scores, or with `per` */
} cv_objective;

/* On top of a model that is recorded in `g`, to which the operands may add layers. All else belongs to the layer after
 * the last. A refusal is left in the graph, and names the loss or metric and the split. The objective points into
 * itself, so must not be moved. */
bool cv_objective_record(cv_objective *objective, const cv_objective_config *config, cv_model *model, cv_graph *g,
                         const char *split);

/* The first loss, or else metric, that takes y for classes; or NULL. With `as_labels`, y must be labels or one-hot. */
const cv_loss *cv_objective_on_classes(const cv_objective *objective, bool as_labels);

/* Whether a loss takes y for choices of two classes. */
bool cv_objective_has_binary_targets(const cv_objective *objective);

/* The totals of one loss of a list. */
const cv_total_group *cv_objective_part(const cv_objective *objective, int loss);

/* All that a program must give for the results. Returns how many. */
enum { CV_MAX_OBJECTIVE_OUTPUTS = CV_MAX_RESULTS * CV_MAX_TOTALS };
int cv_objective_outputs(const cv_objective *objective, cv_value outputs[CV_MAX_OBJECTIVE_OUTPUTS]);

#endif
