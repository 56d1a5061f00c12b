/* Layers and losses: each is an argument table and a function that records primitives. None has a backward pass or
 * device code of its own. */
#ifndef CV_LAYERS_H
#define CV_LAYERS_H

#include "layers/draws.h"
#include "layers/layer.h"
#include "layers/registry.h"
#include "yaml/yaml.h"

/* A loss is sum(terms) / sum(weights), both over the global batch. */
typedef struct {
    cv_value terms, weights;
    /* For a loss on classes: how many, their scores (K, ...), the labels (1, ...), and 1 where a label counts. */
    int64_t classes;
    cv_value scores, labels, counted;
    bool reads_labels, reads_shares; /* y holds class numbers, or each class's share */
    cv_value target, error;          /* for a loss on values: y, and output - y */
    int64_t sample_weight;           /* the sum of a sample's weights, or 0 if that depends on its labels */
} cv_loss;

typedef struct {
    cv_kind kind;
    cv_loss (*record)(cv_graph *g, const cv_yaml *args, cv_value output, cv_value target); /* target may be NULL */
} cv_loss_def;
extern const cv_registry cv_losses;

/* From labels (1, ...) to (classes, ...), with 1 at each label and 0 elsewhere. */
cv_value cv_class_indicators(cv_graph *g, cv_value labels, int64_t classes);

#endif
