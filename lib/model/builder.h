/* The state of recording one model, and its list of layers. */
#ifndef CV_MODEL_BUILDER_H
#define CV_MODEL_BUILDER_H

#include "expression/evaluate.h"
#include "model/spec/blocks.h"
#include "model/spec/wiring.h"
#include "model/types.h"

/* A sample of the data, as the transforms and augmentations so far have left it. */
typedef struct {
    cv_wires inputs; /* the first is x, and the rest are its named inputs */
    cv_wire target;  /* y; its value is NULL if the data has none */
} cv_sample;

/* What a `type` may be, beside a layer. A network that came from another spec brings its own. */
typedef struct {
    const cv_yaml *blocks, *block_defaults, *networks; /* any may be NULL */
    const char *owner;                                 /* the name of that network, or "" */
    bool is_frozen;                                    /* as that network is, and with it those of its own */
} cv_definitions;

/* The layers that one row of the model reads. Start from zeros. */
typedef struct {
    int *layers;
    int count;
} cv_reads;

/* One use of a layer, a block or a network: a repeat of an entry, or a call. */
typedef struct {
    const cv_yaml *entry; /* its `type` and its own keys */
    const char *name;     /* in full, such as "encoder.2.conv"; the names of its tensors start with it */
    const char *place;    /* keys its draws */
    const char *label;    /* of its row; as `name`, except for an expression, whose name can be given again */
    cv_wires inputs;

    const cv_wiring *scope; /* of the list that it stands in */
    const cv_definitions *definitions;
    cv_reads *counts_toward; /* if it is to have no row: the reads of the row that it is a part of */
    bool is_frozen;
    bool is_called;
} cv_instance;

typedef struct cv_builder {
    cv_model_source source;
    cv_model *model;
    cv_graph *g;
    cv_arena *arena;
    cv_error *err;

    cv_sample sample;
    cv_units units;
    cv_definitions definitions;
    cv_wiring outermost; /* around all lists: it has `training` */
    cv_wiring top_level; /* of model.layers, once that is recorded */

    cv_block_stack open_blocks;
    cv_build_effort *effort;
    int top_entry; /* see cv_model_layer */
    int region_count;
    double listed_flops;
    bool is_transforming, is_augmenting;
    bool is_surveying; /* the graph and the store are throwaways */

    /* Lists, layers and expressions contain each other. These lead back to model/lists.c, at the top. */
    bool (*record_instance)(struct cv_builder *b, const cv_instance *use, cv_wire *output);
    /* `owner` gives the list its name, its inputs and its surroundings. */
    bool (*record_list)(struct cv_builder *b, const cv_yaml *list, const cv_instance *owner, cv_wire *output);
} cv_builder;

/* Whether the entry of model.layers that it has last come to is passed over. */
static inline bool cv_builder_is_at_idle_entry(const cv_builder *b)
{
    return b->top_entry < b->source.idle.count && b->source.idle.is_idle[b->top_entry];
}

/* "outer.inner", or "inner" if `outer` is empty. */
const char *cv_builder_join(const cv_builder *b, const char *outer, const char *inner);

/* A value from outside, as the layers here must have it: in a `map`, for each of its entries. */
cv_value cv_builder_import(const cv_builder *b, cv_value value);

bool cv_reads_add(const cv_builder *b, cv_reads *reads, int layer);
/* Ends an instance that has read these: gives it its row, or else adds them to the row that it counts toward. Sets the
 * output's `layer`. */
bool cv_builder_add_row(cv_builder *b, const cv_instance *use, const char *type, const cv_reads *reads,
                        cv_wire *output);
/* Lets `predict` find a value by the name of a layer or a block. */
void cv_builder_name_value(const cv_builder *b, const char *name, cv_value value);

/* Adds to an error that arose within a block or a network where that was used. */
void cv_builder_blame_use(const cv_builder *b, const cv_instance *use);

#endif
