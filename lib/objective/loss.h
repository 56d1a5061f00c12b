/* What a kind of loss says of itself, and what losses share. Like a layer, a loss only records ops. */
#ifndef CV_OBJECTIVE_LOSS_H
#define CV_OBJECTIVE_LOSS_H

#include "ir/op.h"
#include "yaml/yaml.h"

/* A loss is sum(terms) / sum(weights), both over the global batch. These weights are those of the terms, such as 1 for
 * each sample, and their sum is called the denominator. */
typedef struct {
    cv_value terms, weights;
    int64_t sample_weight; /* the sum of a sample's weights, or 0 if that depends on its labels */

    /* Of a loss on classes: */
    int64_t classes;
    cv_value scores;  /* (classes, ...) */
    cv_value labels;  /* (1, ...) */
    cv_value counted; /* 1 where a label counts, and 0 where it is ignored */
    enum { CV_Y_IS_OTHER, CV_Y_HOLDS_LABELS, CV_Y_HOLDS_SHARES } y_holds;

    /* Of a loss on values: */
    cv_value target;
    cv_value error; /* output - target */
} cv_loss;

typedef struct {
    cv_kind kind;
    /* `y` is NULL if the data has none. After a refusal, the result does not matter. */
    cv_loss (*record)(cv_graph *g, const cv_yaml *args, cv_value output, cv_value y);
} cv_loss_def;

/* Every loss has this key. */
/* clang-format off */
#define CV_SCALE_ARG {"scale", CV_ARG_REAL, .fallback = "1", .help = "Its factor in the loss that is minimised."}
/* clang-format on */

/* y in the shape that a loss needs for this output. Only axes of length 1 may differ: nothing is broadcast. */
cv_value cv_loss_fit_target(cv_graph *g, cv_value y, cv_shape shape, cv_value output);

/* Gives each of the loss's terms a weight of 1. */
void cv_loss_weigh_evenly(cv_graph *g, cv_loss *loss);

/* For a loss on classes. False after refusing. */
bool cv_loss_expect_real(cv_graph *g, cv_value output, cv_value y);

/* The list under `key`, shaped to broadcast against the output; ones if it is absent. */
cv_value cv_loss_class_weights(cv_graph *g, const cv_yaml *args, const char *key, cv_value output);

/* From labels (1, ...) to (classes, ...), with 1 at each label and 0 elsewhere. */
cv_value cv_class_indicators(cv_graph *g, cv_value labels, int64_t classes);

#endif
