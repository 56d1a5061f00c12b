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
    cv_fft fft = {.inverse = layer->def->variant};
    double length = 1;
    if (!cv_layer_get_axes(layer, x, &fft.axes))
        return x;
    for (int axis = 0; axis < x->shape.ndim; axis++)
        length *= fft.axes >> axis & 1 ? (double)x->shape.dim[axis] : 1;
    double scale = cv_yaml_is(layer->args, "norm", fft.inverse ? "backward" : "forward") ? 1 / length : 1;
    if (cv_yaml_is(layer->args, "norm", "ortho"))
        scale = 1 / sqrt(length);
    return cv_op_times(layer->g, cv_op_fft(layer->g, x, fft), scale);
}

static const cv_arg shift_args[] = {
    {"dims", CV_ARG_INT, .many = true, .help = "The axes to roll; as in PyTorch, all if left out, the channels too."},
    {0},
};

static cv_value shift_record(const cv_layer *layer, cv_value x)
{
    unsigned axes;
    if (!cv_layer_get_axes(layer, x, &axes))
        return x;
    for (int axis = 0; axis < x->shape.ndim; axis++) {
        int64_t length = x->shape.dim[axis];
        if (axes >> axis & 1)
            x = cv_op_cycle(layer->g, x, axis, length, layer->def->variant ? length / 2 : -(length / 2), 1);
    }
    return x;
}

const cv_layer_def cv_layer_fft = {
    {"fft", .help = "y[k] = the sum of x[t] e^(-2 pi i k t / n) along each axis, as torch.fft.fftn.", .args = fft_args},
    .record = fft_record,
    .example = "dims: [-2, -1], norm: ortho"};
const cv_layer_def cv_layer_ifft = {
    {"ifft", .help = "The inverse of fft.", .args = fft_args}, .record = fft_record, .variant = true};
const cv_layer_def cv_layer_fftshift = {
    {"fftshift", .help = "Rolls each axis by floor(n / 2), which moves frequency 0 to the centre.", .args = shift_args},
    .record = shift_record,
    .example = "dims: [-2, -1]"};
const cv_layer_def cv_layer_ifftshift = {{"ifftshift", .help = "The inverse of fftshift.", .args = shift_args},
                                         .record = shift_record,
                                         .variant = true,
                                         .example = "dims: [-2, -1]"};
