/* From a spec's lists of layers to a graph. Each file of this folder uses only those above it:
 *
 *   entry        the keys that any entry of a list may have
 *   wiring       names, and what `from` finds by them
 *   blocks       named lists, and their $arguments
 *   resolve      from an entry's `type` to a layer's definition and arguments
 *   follow       giving y and the named inputs an augmentation's change
 *   lists        recording a list, with its repeats and blocks expanded
 *   transforms   the three lists of `data` */
#ifndef CV_MODEL_H
#define CV_MODEL_H

#include "layers/layers.h"
#include "model/entry.h"
#include "model/types.h"

/* The output of each layer and each block gets its name in the graph. `err` must be the graph's own. The result lives
 * in `arena`. */
bool cv_model_record(cv_model *model, cv_graph *g, const cv_model_source *source, cv_arena *arena, cv_error *err);

#endif
