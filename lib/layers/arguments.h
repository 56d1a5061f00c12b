/* Reading the arguments whose meaning depends on a layer's input. Those that return false have left a refusal in the
 * graph. The layer's table must have the key. */
#ifndef CV_LAYERS_ARGUMENTS_H
#define CV_LAYERS_ARGUMENTS_H

#include "layers/layer.h"

bool cv_layer_get_shape(const cv_layer *layer, const char *key, cv_shape *shape);

/* An axis of `x`, which may be counted from the end. */
bool cv_layer_get_axis(const cv_layer *layer, const cv_yaml *given, cv_value x, int *axis);

/* The argument `dims`, as bits; CV_ALL_AXES if it is absent. */
bool cv_layer_get_axes(const cv_layer *layer, cv_value x, unsigned *axes);

/* One number for all `count` axes, or one for each. Leaves `sizes` alone if the key is absent or a word. */
bool cv_layer_get_sizes(const cv_layer *layer, const char *key, int count, int64_t *sizes);

/* clang-format off */
#define CV_DTYPE_ARG \
    {.name = "dtype", .type = CV_ARG_WORD, .words = "real complex", .help = "`complex` promotes a real input."}
/* clang-format on */

/* Applies that argument. */
cv_value cv_layer_cast(const cv_layer *layer, cv_value x);

#endif
