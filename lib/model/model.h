/* From a spec's lists of layers to a graph. Each file of this folder uses only those above it:
 *
 *   spec/entry    the keys that any entry of a list may have
 *   spec/wiring   names, and what is found by them
 *   spec/blocks   named lists, and their $arguments
 *   builder       the state of recording, and the model's rows
 *   resolve       from an entry's `type` to a layer's definition and arguments
 *   units         undoing the normalisation of targets
 *   follow        giving y and the named inputs an augmentation's change
 *   expressions   the names and the calls of an expression
 *   bodies        the layers of a loop
 *   layer         recording one layer
 *   networks      lists whose uses share their tensors
 *   lists         recording a list, with its repeats and blocks expanded
 *   transforms    the three lists of `data` */
#ifndef CV_MODEL_H
#define CV_MODEL_H

#include "model/networks.h"
#include "model/spec/entry.h"
#include "model/types.h"

/* The output of each layer and each block gets its name in the graph. `err` must be the graph's own. The result lives
 * in `arena`, and must not be moved. */
bool cv_model_record(cv_model *model, cv_graph *g, const cv_model_source *source, cv_arena *arena, cv_error *err);

/* Records an expression of a loss or a metric, which can name `output`, `y`, `input`, the data's inputs, the networks
 * and the named entries. `place` must be its own, since that keys its draws. A network's first use adds layers and
 * tensors. On failure it gives NULL, and the graph has failed with a located error. */
cv_value cv_model_evaluate(cv_model *model, const cv_yaml *expression, const char *place);

/* From now on, such an expression's `output` and `y` are in the data's own units. */
bool cv_model_restore_names(cv_model *model);

/* The entries that the layer `wanted` does not rest on. From then on, only the layers that it does count as used. */
bool cv_model_find_idle_entries(cv_model *model, int wanted, cv_idle_entries *idle, cv_arena *arena, cv_error *err);

#endif
