/* The state of recording one model. */
#ifndef CV_MODEL_BUILDER_H
#define CV_MODEL_BUILDER_H

#include "model/blocks.h"
#include "model/types.h"
#include "model/wiring.h"

/* A sample of the data, as the transforms and augmentations so far have left it. */
typedef struct {
    cv_wires inputs; /* the first is x, and the rest are its named inputs */
    cv_wire target;  /* y; its value is NULL if the data has none */
} cv_sample;

typedef struct {
    const cv_model_source *source;
    cv_model *model;
    cv_graph *g;
    cv_arena *arena;
    cv_error *err;

    cv_sample sample;
    cv_block_stack open_blocks;
    bool is_frozen;     /* within an entry that has `trainable: false` */
    bool is_augmenting; /* within data.augment */
} cv_builder;

#endif
