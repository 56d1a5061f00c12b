/* Layers and losses: each is an argument table and a function that records primitives. None has a backward pass or
 * device code of its own. */
#ifndef CV_LAYERS_H
#define CV_LAYERS_H

#include "base/base.h"
#include "ops/ops.h"
#include "params/store.h"
#include "yaml/yaml.h"

enum { CV_MAX_LAYER_INPUTS = 16 };

/* How a `constant` learns what its source holds. `source` is the layer's entry, which `describe` checks. */
typedef struct {
    const cv_yaml *(*describe)(void *context, const char *tensor, const cv_yaml *source, cv_type *type, cv_error *err);
    void *context;
} cv_constants;

/* One use of a layer in a model. */
typedef struct {
    cv_graph *g;
    const struct cv_layer_def *def;
    const cv_yaml *args;
    const char *name; /* its tensors are called name.weight and so on */
    const cv_value *inputs;
    int input_count;
    bool training, is_frozen;
    const cv_constants *constants;
    cv_store *store;
} cv_layer;

typedef enum { CV_ONE_INPUT, CV_NO_INPUT, CV_TWO_INPUTS, CV_TWO_OR_MORE_INPUTS } cv_arity;

typedef struct cv_layer_def {
    cv_kind kind;
    cv_arity arity;
    int variant;                                           /* for a family that shares one function */
    cv_value (*record)(const cv_layer *layer, cv_value x); /* x is the first input */
    /* Of an augmentation: makes the same change to y or to a named input. NULL if that value does not take it. */
    cv_value (*follow)(const cv_layer *layer, cv_value other, bool is_target);
    bool only_augments;
    bool takes_a_source; /* the arguments are those of a data source, and are not checked against `kind.args` */
    /* Arguments and an input shape that work. The reference shows them, and the tests check their gradients. */
    const char *example;
    cv_shape example_shape; /* (4, 3, 5) if left out */
} cv_layer_def;
extern const cv_registry cv_layers;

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
