/* A network: a config's model, recorded as a logical graph for one kind of sample. It needs no device. Whoever has one
 * may record more on top of it, and compile any number of programs from it. */
#ifndef CV_ENGINE_NETWORK_H
#define CV_ENGINE_NETWORK_H

#include "config/config.h"
#include "engine/samples.h"
#include "model/model.h"

typedef struct {
    const cv_config *config;
    cv_constants constants;
    cv_store *store; /* in which the layers declare their tensors */
} cv_network_source;

typedef enum { CV_EVALUATING, CV_TRAINING } cv_mode;

typedef struct {
    cv_graph *graph;
    cv_model model;
    cv_value inputs[CV_MAX_SOURCES]; /* NULL for a part that the samples lack */
    cv_samples samples;
    cv_mode mode;

    cv_error err; /* the graph's */
    cv_arena arena;
} cv_network;

/* It borrows all that the source points to. */
cv_network *cv_network_create(const cv_network_source *source, const cv_samples *samples, cv_mode mode, cv_error *err);
void cv_network_free(cv_network *network);

/* After recording more into the graph: false, with the graph's error, if that has failed. */
bool cv_network_check(const cv_network *network, cv_error *err);

bool cv_network_record_objective(cv_network *network, const cv_objective_config *config, cv_objective *objective,
                                 cv_error *err);

/* One for each of the config's phases. */
bool cv_network_record_objectives(cv_network *network, const cv_config *config, cv_objective *objectives,
                                  cv_error *err);

/* By a node's `layer`. All that is recorded on top of the model counts as one more layer, called "loss". */
const char *cv_network_layer_name(const cv_network *network, int layer);

/* What it takes to compute a value. */
typedef struct {
    bool reads[CV_MAX_SOURCES]; /* by the parts of a sample */
    bool mixes_samples;         /* a sample's result depends on the others in its batch */
} cv_needs;

bool cv_network_find_needs(const cv_network *network, cv_value value, cv_needs *needs, cv_error *err);

/* The layer that first uses the tensor in this network, or -1 if none does. */
int cv_network_layer_of(const cv_network *network, const cv_tensor *tensor);

/* The output of the layer or block of this name, or with NULL, the model's prediction. */
cv_value cv_network_find(const cv_network *network, const char *name, cv_error *err);

/* The number of the layer that gives that output, or -1 if none does. */
int cv_network_layer_giving(const cv_network *network, const char *name);

#endif
