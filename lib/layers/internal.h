/* What layer files share. */
#ifndef CV_LAYERS_INTERNAL_H
#define CV_LAYERS_INTERNAL_H

#include "layers/layers.h"

/* Adds a tensor whose `name` is relative to the layer. */
cv_value cv_layer_add_tensor(const cv_layer *layer, cv_tensor tensor);
/* A parameter that starts as in PyTorch: each part uniform in +-1/sqrt(fan_in). */
cv_value cv_layer_add_weight(const cv_layer *layer, const char *name, cv_dtype dtype, cv_shape shape, int64_t fan_in);
/* These return false after refusing. */
bool cv_layer_expect_size(const cv_layer *layer, const char *key, int64_t actual);
bool cv_layer_get_shape(const cv_layer *layer, const char *key, cv_shape *shape);
/* An axis of `x`, which may be counted from the end. */
bool cv_layer_get_axis(const cv_layer *layer, const cv_node *given, cv_value x, int *axis);
/* Applies the argument `dtype`. */
cv_value cv_layer_cast(const cv_layer *layer, cv_value x);

#define CV_DTYPE_ARG                                                                              \
    {                                                                                             \
        "dtype", CV_ARG_WORD, .words = "real complex", .help = "`complex` promotes a real input." \
    }
#define CV_BIAS_ARG                                                               \
    {                                                                             \
        "bias", CV_ARG_BOOL, .fallback = "true", .help = "Whether to add a bias." \
    }

#endif
