/* The Fourier transform, and the rolls that centre its frequencies. */
#include "layers/arguments.h"
#include "layers/axes.h"

#include <math.h>

typedef enum { FORWARD, INVERSE } direction;

static const cv_arg fft_args[] = {
    {.name = "dims", .type = CV_ARG_INT, .many = true, .fallback = "[-1]", .help = "The axes to transform."},
    {.name = "norm",
     .type = CV_ARG_WORD,
     .words = "backward ortho forward",
     .fallback = "backward",
     .help = "Which direction divides by the length; `ortho` shares it."},
    {0},
};

/* `length` is the product of the lengths of the transformed axes. */
static double scale_of(const cv_layer *layer, direction way, double length)
{
    if (cv_args_is(layer->args, "norm", "ortho"))
        return 1 / sqrt(length);

    direction dividing = cv_args_is(layer->args, "norm", "forward") ? FORWARD : INVERSE;
    return way == dividing ? 1 / length : 1;
}

static cv_value transform(const cv_layer *layer, cv_value x, direction way)
{
    unsigned axes;
    if (!cv_layer_get_axes(layer, x, &axes))
        return x;

    double length = 1;
    for (int axis = 0; axis < x->shape.ndim; axis++)
        if (cv_axes_include(axes, axis))
            length *= (double)x->shape.dim[axis];

    cv_value unscaled = cv_op_fft(layer->g, x, (cv_fft){.axes = axes, .inverse = way == INVERSE});
    return cv_op_times(layer->g, unscaled, scale_of(layer, way, length));
}

static cv_value fft_record(const cv_layer *layer, cv_value x)
{
    return transform(layer, x, FORWARD);
}

const cv_layer_def cv_layer_fft = {
    .kind.name = "fft",
    .kind.help = "y[k] = the sum of x[t] e^(-2 pi i k t / n) along each axis, as torch.fft.fftn.",
    .kind.args = fft_args,
    .record = fft_record,
    .example = "dims: [-2, -1], norm: ortho",
};

static cv_value ifft_record(const cv_layer *layer, cv_value x)
{
    return transform(layer, x, INVERSE);
}

const cv_layer_def cv_layer_ifft = {
    .kind.name = "ifft",
    .kind.help = "The inverse of fft.",
    .kind.args = fft_args,
    .record = ifft_record,
};

static const cv_arg fftshift_args[] = {
    {.name = "dims",
     .type = CV_ARG_INT,
     .many = true,
     .help = "The axes to roll; as in PyTorch, all if left out, the channels too."},
    {0},
};

/* The two directions differ only along an axis of odd length. */
static cv_value roll_by_half(const cv_layer *layer, cv_value x, direction way)
{
    unsigned axes;
    if (!cv_layer_get_axes(layer, x, &axes))
        return x;

    for (int axis = 0; axis < x->shape.ndim; axis++) {
        if (!cv_axes_include(axes, axis))
            continue;

        int64_t length = x->shape.dim[axis];
        int64_t start = way == FORWARD ? -(length / 2) : length / 2;
        x = cv_op_cycle(layer->g, x, axis, length, start, 1);
    }
    return x;
}

static cv_value fftshift_record(const cv_layer *layer, cv_value x)
{
    return roll_by_half(layer, x, FORWARD);
}

const cv_layer_def cv_layer_fftshift = {
    .kind.name = "fftshift",
    .kind.help = "Rolls each axis by floor(n / 2), which moves frequency 0 to the centre.",
    .kind.args = fftshift_args,
    .record = fftshift_record,
    .example = "dims: [-2, -1]",
};

static cv_value ifftshift_record(const cv_layer *layer, cv_value x)
{
    return roll_by_half(layer, x, INVERSE);
}

const cv_layer_def cv_layer_ifftshift = {
    .kind.name = "ifftshift",
    .kind.help = "The inverse of fftshift.",
    .kind.args = fftshift_args,
    .record = ifftshift_record,
    .example = "dims: [-2, -1]",
};
