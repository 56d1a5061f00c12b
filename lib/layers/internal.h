/* What layer files share. */
#ifndef CV_LAYERS_INTERNAL_H
#define CV_LAYERS_INTERNAL_H

#include "layers/layers.h"

/* Adds a tensor whose `name` is relative to the layer. */
cv_value cv_layer_add_tensor(const cv_layer *layer, cv_tensor tensor);
/* One that is measured on `watched` before the first step. */
cv_value cv_layer_add_measured_tensor(const cv_layer *layer, cv_tensor tensor, cv_value watched);
/* Parameters that start by the argument `init`. Its default is PyTorch's: each part uniform in +-1/sqrt(fan_in). */
cv_value cv_layer_add_weight(const cv_layer *layer, const char *name, cv_dtype dtype, cv_shape shape, int64_t fan_in,
                             int64_t fan_out);
/* NULL if the argument `bias` is false. */
cv_value cv_layer_add_bias(const cv_layer *layer, const char *name, cv_dtype dtype, int64_t length, int64_t fan_in);
/* x weight^T + bias on the last axis, with tensors of these names. */
cv_value cv_layer_project(const cv_layer *layer, cv_value x, int64_t outputs, const char *weight, const char *bias);
/* A draw that is this layer's own. `which` tells apart several. */
cv_draw cv_layer_draw(const cv_layer *layer, cv_distribution distribution, double constant, int which);

/* These return false after refusing. */
bool cv_layer_expect_size(const cv_layer *layer, const char *key, int64_t actual);
bool cv_layer_get_shape(const cv_layer *layer, const char *key, cv_shape *shape);
/* An axis of `x`, which may be counted from the end. */
bool cv_layer_get_axis(const cv_layer *layer, const cv_yaml *given, cv_value x, int *axis);
/* The argument `dims`, as bits; all axes if it is absent. */
bool cv_layer_get_axes(const cv_layer *layer, cv_value x, unsigned *axes);
/* One number for all `count` axes, or one for each. Leaves `sizes` alone if the key is absent or a word. */
bool cv_layer_get_sizes(const cv_layer *layer, const char *key, int count, int64_t *sizes);
/* That x is (channels, ...) with this many more axes. */
bool cv_layer_expect_axes(const cv_layer *layer, cv_value x, int count);
bool cv_layer_expect_an_axis(const cv_layer *layer, cv_value x);
bool cv_layer_expect_dtype(const cv_layer *layer, cv_value x, cv_dtype dtype);
/* The window of a layer whose variant is its number of spatial axes. `after` gets the padding behind each. */
bool cv_layer_get_window(const cv_layer *layer, cv_value x, cv_window *w, int64_t after[3]);
bool cv_layer_expect_output(const cv_layer *layer, const cv_window *w);
/* Applies the argument `dtype`. */
cv_value cv_layer_cast(const cv_layer *layer, cv_value x);

/* clang-format off */
#define CV_DTYPE_ARG {"dtype", CV_ARG_WORD, .words = "real complex", .help = "`complex` promotes a real input."}
#define CV_BIAS_ARG {"bias", CV_ARG_BOOL, .fallback = "true", .help = "Whether to add a bias."}

#define CV_INIT_ARG \
    {"init", CV_ARG_WORD, .words = "uniform zeros ones complex_glorot complex_he", .fallback = "uniform", \
     .help = "How the weight starts. Under all but `uniform`, a bias starts at 0."}
#define CV_EPS_ARG {"eps", CV_ARG_REAL, CV_POSITIVE, .fallback = "1e-5", .help = "Added to the variances."}
/* clang-format on */

#endif
