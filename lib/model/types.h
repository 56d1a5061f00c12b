/* What a model is recorded from, and what recording it gives. */
#ifndef CV_MODEL_TYPES_H
#define CV_MODEL_TYPES_H

#include "layers/layer.h"

/* After blocks and repeats are expanded. */
enum { CV_MAX_LAYERS = 4096 };

/* In place of a layer's index, for a value that is read from the data. */
enum { CV_FROM_DATA = -1 };

/* An entry, as `inspect` lists it. A block has no row, but each of its entries has. The entries of a loop and of a
 * network have rows for their first use, and what an expression calls has none. */
typedef struct {
    const char *name, *type;
    const cv_yaml *entry;
    cv_value output;
    double flops;
    bool is_used; /* by the model's output, by y, or by a loss or a metric */

    int input_count;
    int *inputs;   /* other layers, or CV_FROM_DATA */
    int top_entry; /* of model.layers that it is within, counted from 1 with repeats written out; 0 for a transform */
} cv_model_layer;

/* The entries of model.layers that are to be passed over, by their `top_entry`. Start from zeros, for none. */
typedef struct {
    const bool *is_idle;
    int count;
} cv_idle_entries;

/* A network that has been used. */
typedef struct {
    const char *name; /* in front of those of its tensors */
    const cv_yaml *definition;
    int uses;
    int last_layer;
} cv_model_network;

/* The lists of `data` come first among the layers. A layer's index is its number in the graph. */
typedef struct {
    cv_model_layer *layers;
    int layer_count;
    cv_model_network *networks;
    int network_count;

    cv_value output;
    int output_layer; /* or CV_FROM_DATA */
    cv_value target;  /* y, transformed and augmented, or NULL */

    /* See model/units.h. Without `restore`, the first two are the output and the target, and the last is NULL. */
    cv_value prediction, restored_target;
    cv_value untransformed_target; /* what a prediction must have the type of, to record the target's transforms */

    cv_store *store;
    struct cv_builder *builder; /* to record more with */
} cv_model;

typedef struct {
    /* From the spec. All but `layers` may be NULL. */
    const cv_yaml *transforms, *target_transforms, *augment, *blocks, *block_defaults, *networks, *layers;
    cv_idle_entries idle;
    bool training;
    cv_constants constants;
    cv_store *store; /* in which the layers declare their tensors */

    /* The data: the first input is `input`, and needs no name. */
    int input_count;
    cv_value inputs[CV_MAX_LAYER_INPUTS];
    cv_value target;
    const char *input_names[CV_MAX_LAYER_INPUTS];
    bool target_is_input; /* after its transforms */
    bool target_is_one_hot;

    /* Values that the later entries of model.layers get in place of those of these names. */
    int replacement_count;
    cv_value replacements[CV_MAX_LAYER_INPUTS];
    const char *replaced_names[CV_MAX_LAYER_INPUTS];
} cv_model_source;

#endif
