/* From a spec's lists of layers to a graph: blocks, repeats, names and inputs. */
#ifndef CV_MODEL_H
#define CV_MODEL_H

#include "layers/layers.h"

/* After blocks and repeats are expanded. */
enum { CV_MAX_LAYERS = 4096, CV_MAX_BLOCK_DEPTH = 32 };

typedef struct {
    const char *name, *type;
    const cv_yaml *entry;
    cv_value output;
    double flops;
    bool is_used;                                 /* by the model's output */
    int input_count, inputs[CV_MAX_LAYER_INPUTS]; /* other layers, or -1 for the data */
} cv_model_layer;

/* The lists of `data` come first among the layers. A layer's index is its number in the graph. */
typedef struct {
    cv_model_layer *layers;
    int layer_count;
    cv_value output, target; /* the second is y, transformed and augmented, or NULL */
} cv_model;

typedef struct {
    const cv_yaml *transforms, *target_transforms, *augment, *blocks, *layers;
    bool training;
    cv_constants constants;
    cv_store *store; /* in which the layers declare their tensors */
    /* The data: the first input is `input`, and needs no name. */
    int input_count;
    cv_value inputs[CV_MAX_LAYER_INPUTS], target;
    const char *input_names[CV_MAX_LAYER_INPUTS];
    bool target_is_input; /* after its transforms */
} cv_model_source;

/* The keys that any entry may have, whatever its type. */
extern const cv_arg cv_entry_args[];

/* The output of each layer and each block gets its name in the graph. `err` must be the graph's own. The result lives
 * in `arena`. */
bool cv_model_record(cv_model *model, cv_graph *g, const cv_model_source *source, cv_arena *arena, cv_error *err);

#endif
