/* From an entry that is no block to a layer's definition and arguments. */
#ifndef CV_MODEL_RESOLVE_H
#define CV_MODEL_RESOLVE_H

#include "model/builder.h"

/* Sets the layer's `def` and `args`, and checks that it may stand in this list, with its `input_count`. */
bool cv_layer_resolve(const cv_builder *b, const cv_yaml *entry, cv_layer *layer);

#endif
