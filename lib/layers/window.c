/* From a layer's arguments to a cv_window. */
#include "layers/window.h"

#include "layers/arguments.h"
#include "layers/checks.h"

#include <inttypes.h>
#include <string.h>

bool cv_layer_start_window(const cv_layer *layer, cv_value x, cv_window *w)
{
    if (!cv_layer_expect_spatial_axes(layer, x))
        return false;

    *w = (cv_window){
        .ndim = layer->def->ndim,
        .groups = 1,
        .in_channels = x->shape.dim[0],
        .out_channels = x->shape.dim[0],
        .in = {1, 1, 1},
        .out = {1, 1, 1},
        .kernel = {1, 1, 1},
        .dilation = {1, 1, 1},
    };
    for (int i = cv_window_first_entry(w); i < CV_WINDOW_AXES; i++)
        w->in[i] = x->shape.dim[cv_window_sample_axis(w, i)];

    if (!cv_layer_get_window_sizes(layer, "kernel_size", w->kernel))
        return false;

    /* With no stride given, the windows lie side by side. */
    memcpy(w->stride, w->kernel, sizeof w->stride);
    return cv_layer_get_window_sizes(layer, "stride", w->stride);
}

bool cv_layer_get_window_sizes(const cv_layer *layer, const char *key, int64_t sizes[CV_WINDOW_AXES])
{
    int ndim = layer->def->ndim;
    return cv_layer_get_sizes(layer, key, ndim, sizes + CV_WINDOW_AXES - ndim);
}

bool cv_layer_finish_window(const cv_layer *layer, cv_window *w, const int64_t pad_after[CV_WINDOW_AXES])
{
    for (int i = cv_window_first_entry(w); i < CV_WINDOW_AXES; i++) {
        int64_t padded = w->pad[i] + w->in[i] + pad_after[i];
        int64_t span = cv_window_span(w, i);
        if (span > padded) {
            cv_graph_refuse(layer->g, "the kernel spans %" PRId64 ", more than the input %s with its padding", span,
                            cv_layer_input_text(layer).text);
            return false;
        }

        w->out[i] = (padded - span) / w->stride[i] + 1;
    }
    return true;
}
