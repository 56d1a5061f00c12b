/* Layers and losses: each is an argument table and a function that records primitives. None has a backward pass or
 * device code of its own. */
#ifndef CV_LAYERS_H
#define CV_LAYERS_H

#include "graph/graph.h"
#include "spec/spec.h"

enum { CV_MAX_LAYER_INPUTS = 16 };

/* One use of a layer in a model. */
typedef struct {
    cv_graph *g;
    const struct cv_layer_def *def;
    const cv_node *args;
    const char *name; /* its tensors are called name.weight and so on */
    const cv_value *inputs;
    int input_count;
    bool training;
} cv_layer;

typedef enum { CV_ONE_INPUT, CV_NO_INPUT, CV_TWO_INPUTS, CV_TWO_OR_MORE_INPUTS } cv_arity;

typedef struct cv_layer_def {
    cv_kind kind;
    cv_arity arity;
    int variant;                                           /* for a family that shares one function */
    cv_value (*record)(const cv_layer *layer, cv_value x); /* x is the first input */
} cv_layer_def;
extern const cv_registry cv_layers;

/* A loss is sum(terms) / sum(weights), both over the global batch. */
typedef struct {
    cv_value terms, weights;
    /* For a loss on classes: how many, the labels shaped (1, ...), and 1 where a label counts and 0 where not. */
    int64_t classes;
    cv_value labels, counted;
    cv_value error; /* for a loss on values: output - y */
} cv_loss;

typedef struct {
    cv_kind kind;
    cv_loss (*record)(cv_graph *g, const cv_node *args, cv_value output, cv_value target); /* target may be NULL */
} cv_loss_def;
extern const cv_registry cv_losses;

#endif
