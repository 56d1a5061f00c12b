/* The sliding window of a convolution or a pooling layer, from its arguments. The definition's `ndim` spatial axes are
 * the last entries of the window's arrays. Those that return false have left a refusal in the graph. */
#ifndef CV_LAYERS_WINDOW_H
#define CV_LAYERS_WINDOW_H

#include "layers/layer.h"

/* The entry of the first spatial axis. */
static inline int cv_window_first_entry(const cv_window *w)
{
    return CV_WINDOW_AXES - w->ndim;
}

/* The axis of a sample (channels, ...) that an entry stands for. */
static inline int cv_window_sample_axis(const cv_window *w, int entry)
{
    return 1 + entry - cv_window_first_entry(w);
}

/* From the kernel's first tap to its last, with both counted. */
static inline int64_t cv_window_span(const cv_window *w, int entry)
{
    return (w->kernel[entry] - 1) * w->dilation[entry] + 1;
}

/* A window over x with the layer's `kernel_size` and `stride`. It keeps the channels, and has neither dilation nor
 * padding. */
bool cv_layer_start_window(const cv_layer *layer, cv_value x, cv_window *w);

/* Reads an argument such as `padding` into the entries of the spatial axes. */
bool cv_layer_get_window_sizes(const cv_layer *layer, const char *key, int64_t sizes[CV_WINDOW_AXES]);

/* Works out the lengths of the output, which must not be empty. */
bool cv_layer_finish_window(const cv_layer *layer, cv_window *w, const int64_t pad_after[CV_WINDOW_AXES]);

#endif
