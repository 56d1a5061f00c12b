#include "layers/internal.h"

#include <math.h>

static const cv_arg fft_args[] = {
    {"dims", CV_ARG_INT, .many = true, .fallback = "[-1]", .help = "The axes to transform."},
    {"norm", CV_ARG_WORD, .fallback = "backward", .words = "backward ortho forward",
     .help = "Which direction divides by the length; `ortho` shares it."},
    {0},
};

static cv_value fft_record(const cv_layer *layer, cv_value x)
{
    const cv_node *dims = cv_node_get(layer->args, "dims");
    cv_fft fft = {.inverse = layer->def->variant};
    double length = 1;
    for (int i = 0, axis; i < cv_node_length(dims); i++) {
        if (!cv_layer_get_axis(layer, cv_node_item(dims, i), x, &axis)) return x;
        if (fft.axes >> axis & 1) return cv_graph_refuse(layer->g, "dims names axis %d twice", axis);
        fft.axes |= 1u << axis;
        length *= (double)x->shape.dim[axis];
    }
    if (!fft.axes) return cv_graph_refuse(layer->g, "dims names no axis");
    double scale = cv_node_is(layer->args, "norm", fft.inverse ? "backward" : "forward") ? 1 / length : 1;
    if (cv_node_is(layer->args, "norm", "ortho")) scale = 1 / sqrt(length);
    return cv_op_times(layer->g, cv_op_fft(layer->g, x, fft), scale);
}

const cv_layer_def cv_layer_fft = {{"fft", .help = "The Fourier transform, as torch.fft.fftn.", .args = fft_args},
                                   .record = fft_record};
const cv_layer_def cv_layer_ifft = {
    {"ifft", .help = "The inverse Fourier transform.", .args = fft_args}, .variant = true, .record = fft_record};
