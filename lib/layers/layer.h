/* What a layer is: an argument table, and a function that records ops. None has a backward pass or device code of its
 * own. docs/adding-a-layer.md goes through one. */
#ifndef CV_LAYERS_LAYER_H
#define CV_LAYERS_LAYER_H

#include "ops/ops.h"
#include "params/store.h"
#include "yaml/fields.h"
#include "yaml/registry.h"

enum { CV_MAX_LAYER_INPUTS = 32 };

/* How a `constant` learns what its source holds. `source` is the layer's entry, which `describe` checks. */
typedef struct {
    const cv_yaml *(*describe)(void *context, const char *tensor, const cv_yaml *source, cv_type *type, cv_error *err);
    void *context;
} cv_constants;

/* What a loop's `layers` would do. */
typedef struct {
    cv_dtype dtype;   /* of their result */
    bool needs_batch; /* they sum over the samples, as batch norm does in training */
} cv_body_survey;

/* A loop's `layers`. `state` is NULL unless they are to have one. A refusal is left in the layer's graph. */
typedef struct cv_body {
    /* Each call shares the tensors of the first, and has its own draws. */
    cv_value (*record)(struct cv_body *self, cv_value input, cv_value state);
    /* Tries them on values of these types, and records nothing. */
    cv_body_survey (*survey)(struct cv_body *self, const cv_type *input, const cv_type *state);
} cv_body;

/* What a `normalize` with `restore` has done, so that it can be undone: normalized = (x - mean) / deviation. */
typedef struct {
    cv_value normalized; /* NULL if there is none */
    cv_value mean, deviation;
    cv_shape shape; /* of x, as those two broadcast against it */
    const cv_yaml *args;
} cv_units;

/* One use of a layer in a model. */
typedef struct {
    const struct cv_layer_def *def;
    const cv_yaml *args; /* resolved against the definition's table */
    const char *name;    /* its tensors are called name.weight and so on */
    const char *place;   /* keys its draws: as `name`, but each use of a network or a call has its own */
    const cv_value *inputs;
    int input_count;
    bool training, is_frozen;
    bool is_transform;      /* it is among data.transforms or data.target_transforms */
    bool is_called;         /* from an expression, and so can have no parameters */
    bool target_is_one_hot; /* so y's first axis is its classes, and no augmentation moves it */

    cv_graph *g;
    cv_store *store;
    const cv_constants *constants;
    cv_body *body;   /* if it has the argument `layers` */
    cv_units *units; /* if it is a transform */
} cv_layer;

typedef enum {
    CV_ONE_INPUT,
    CV_NO_INPUT,
    CV_ONE_OR_TWO_INPUTS,
    CV_TWO_INPUTS,
    CV_THREE_INPUTS,
    CV_TWO_OR_MORE_INPUTS
} cv_arity;

typedef struct cv_layer_def {
    cv_kind kind;
    cv_arity arity;
    bool takes_a_source; /* the arguments are those of a data source, and are not checked against `kind.args` */

    /* `x` is the first input. A refusal is left in the graph, and what is returned then does not matter. */
    cv_value (*record)(const cv_layer *layer, cv_value x);

    /* In place of `record`, if the result is a number that is known when the model is built. */
    int64_t (*count)(const cv_layer *layer, cv_value x);

    /* These tell apart the members of a family that shares one `record`. */
    int ndim; /* spatial axes, as in conv2d */
    cv_map_function function;

    /* Of an augmentation: makes the same change to y or to a named input. NULL if that value does not take it. */
    cv_value (*follow)(const cv_layer *layer, cv_value other, bool is_target);
    bool only_augments;

    /* Arguments and an input shape that work. The reference shows them, and the tests check their gradients. */
    const char *example;
    cv_shape example_shape; /* (4, 3, 5) if left out */

    /* Entries of `layers`, for a complex input of shape (4, 3, 5), that `cvtrain selftest` trains as one more of its
     * networks. A layer needs this if none of the others uses its primitive. */
    const char *selftest;
} cv_layer_def;

#endif
