/* The networks that are recorded from an experiment. Nothing here needs a device. */
#ifndef CV_NETWORK_H
#define CV_NETWORK_H

#include "compile/compile.h"
#include "model/model.h"
#include "run/experiment.h"

/* For the layer `constant`; the context is the experiment. */
const cv_yaml *cv_experiment_describe_constant(void *context, const char *tensor, const cv_yaml *entry, cv_type *type,
                                               cv_error *err);

typedef enum {
    CV_FOR_TRAINING,
    CV_FOR_EVALUATION,
    CV_FOR_DIAGNOSIS, /* the training forward pass, with a sum for each layer that is NaN if its output is not finite */
    CV_FOR_WATCHING,  /* the evaluation forward pass alone: the caller says what to keep */
    CV_FOR_CENSUS,    /* the denominator of each loss, and nothing else */
    CV_FOR_PREDICTION, /* it keeps the output */
    CV_FOR_DISPLAY,    /* it keeps all that a report shows */
} cv_purpose;

enum { CV_SHOWN_INPUT, CV_SHOWN_OUTPUT, CV_SHOWN_TARGET, CV_SHOWN_CLASS, CV_SHOWN_LABEL, CV_SHOWN_COUNT };

typedef struct {
    cv_graph *graph;
    cv_arena arena;
    cv_error err;
    cv_model model;
    cv_value inputs[CV_MAX_SOURCES];
    cv_loss losses[CV_MAX_LOSSES];
    const cv_loss *on_classes, *on_values; /* the first of each kind, which metrics use */
    /* Kept totals, which lie end to end in a tally. The first two are the numerator and denominator of what is
     * minimised. */
    cv_value *sums;
    int sum_count;
    int64_t sum_length, figure_offsets[CV_MAX_FIGURES];
    bool has_figures;
    cv_value scores, peaks;          /* kept, with the labels, if a metric needs every sample's */
    cv_value factors[CV_MAX_LOSSES]; /* settings, for those of a list whose denominators need a census */
    bool needs_census;
    cv_value shown[CV_SHOWN_COUNT]; /* kept, in row-major order */
    const cv_tensor *tensors;
    int tensor_count;
    cv_store store;
    cv_value *outputs, objective;
    int output_count;
    bool *is_trained, *gets_gradient;
} cv_network;

/* Also tells the split which labels are valid. */
cv_network *cv_network_create(cv_experiment *e, cv_split_id split, cv_purpose purpose, cv_error *err);
cv_program_request cv_network_request(const cv_network *network);
void cv_network_free(cv_network *network);
/* Of one layer, or with -1 of all. A complex number counts as one. */
int64_t cv_network_parameters(const cv_network *network, int layer);
/* Adds shared doubles to the sums. */
bool cv_network_keep_sum(cv_network *network, cv_value total);
/* Whether a tensor starts from a measurement of the training split. */
bool cv_network_measures(const cv_network *network);
/* Creates the network, checks the split's labels against it, and warns of unused layers. */
cv_network *cv_network_check(cv_experiment *e, cv_split_id split, cv_purpose purpose, cv_error *err);

#endif
