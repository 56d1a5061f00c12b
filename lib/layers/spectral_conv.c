/* The layer of a Fourier neural operator (Li et al., 2021). A definition's variant is its number of spatial axes. */
#include "layers/internal.h"

#include <math.h>

static const cv_arg spectral_args[] = {
    {"out_channels", CV_ARG_INT, CV_POSITIVE, .required = true, .help = "Channels of the output."},
    {"modes", CV_ARG_INT, CV_POSITIVE, .many = true, .required = true,
     .help = "How many frequencies to keep along each axis."},
    {"in_channels", CV_ARG_INT, CV_POSITIVE, .help = "Checked against the input, if given."},
    CV_INIT_ARG,
    {0},
};

/* For a few modes, a product with those rows of the Fourier matrix is less work than a whole FFT. */
static bool is_few(int64_t modes, int64_t length)
{
    return modes <= 48 && length <= 4096;
}

static cv_value fourier_matrix(cv_graph *g, int64_t modes, int64_t length, bool inverse)
{
    cv_shape shape = {2, {inverse ? length : modes, inverse ? modes : length}};
    float *entries = cv_graph_alloc(g, modes * length, 2 * sizeof(float));
    for (int64_t i = 0; entries && i < modes * length; i++) {
        int64_t frequency = (inverse ? i % modes : i / length) - modes / 2, place = inverse ? i / modes : i % length;
        double angle = 2 * CV_PI * (double)(frequency * place % length) / (double)length,
               size = inverse ? 1 / (double)length : 1;
        entries[2 * i] = (float)(size * cos(angle));
        entries[2 * i + 1] = (float)(size * sin(inverse ? angle : -angle));
    }
    return cv_graph_add_constant(g, CV_C64, shape, entries);
}

static cv_value to_modes(cv_graph *g, cv_value x, int axis, int64_t modes)
{
    int64_t length = x->shape.dim[axis];
    if (is_few(modes, length))
        return cv_op_transform(g, cv_op_channels_last(g, x), axis, fourier_matrix(g, modes, length, false));
    return cv_op_cycle(g, cv_op_fft(g, x, (cv_fft){1u << axis, false}), axis, modes, -(modes / 2), 1);
}

static cv_value from_modes(cv_graph *g, cv_value x, int axis, int64_t length)
{
    int64_t modes = x->shape.dim[axis];
    x = cv_op_channels_last(g, x);
    if (is_few(modes, length))
        return cv_op_transform(g, x, axis, fourier_matrix(g, modes, length, true));
    x = cv_op_pad(g, cv_op_times(g, x, 1 / (double)length), axis, 0, length - modes);
    return cv_op_fft(g, cv_op_cycle(g, x, axis, length, modes / 2, 1), (cv_fft){1u << axis, true});
}

static cv_value spectral_record(const cv_layer *layer, cv_value x)
{
    cv_graph *g = layer->g;
    int rank = layer->def->variant;
    cv_shape sizes = x->shape, shape = {2 + rank, {sizes.dim[0], cv_yaml_int(layer->args, "out_channels")}};
    if (!cv_layer_expect_axes(layer, x, rank) || !cv_layer_expect_size(layer, "in_channels", sizes.dim[0]) ||
        !cv_layer_get_sizes(layer, "modes", rank, shape.dim + 2))
        return x;
    x = cv_op_promote(g, x);
    for (int axis = 1; axis <= rank; axis++) {
        if (shape.dim[1 + axis] > sizes.dim[axis])
            return cv_graph_refuse(g, "cannot keep %" PRId64 " modes of axis %d of the input %s", shape.dim[1 + axis],
                                   axis, cv_shape_text(sizes).text);
        x = to_modes(g, x, axis, shape.dim[1 + axis]);
    }
    x = cv_op_mix(g, x, cv_layer_add_weight(layer, "weight", CV_C64, shape, shape.dim[0], shape.dim[1]));
    for (int axis = rank; axis >= 1 && !cv_graph_failed(g); axis--)
        x = from_modes(g, x, axis, sizes.dim[axis]);
    return x;
}

static const char spectral_help[] =
    "Takes the FFT, keeps the frequencies -floor(m / 2) to ceil(m / 2) - 1 of each axis, mixes the channels at each, "
    "and transforms back. The output is complex. Tensors: `weight` (in, out, modes...), in that order of frequencies.";

const cv_layer_def cv_layer_spectral_conv1d = {{"spectral_conv1d", .help = spectral_help, .args = spectral_args},
                                               .record = spectral_record,
                                               .variant = 1,
                                               .example = "out_channels: 2, modes: 3",
                                               .example_shape = {2, {4, 7}}};
const cv_layer_def cv_layer_spectral_conv2d = {{"spectral_conv2d", .help = spectral_help, .args = spectral_args},
                                               .record = spectral_record,
                                               .variant = 2,
                                               .example = "out_channels: 2, modes: 3"};
const cv_layer_def cv_layer_spectral_conv3d = {{"spectral_conv3d", .help = spectral_help, .args = spectral_args},
                                               .record = spectral_record,
                                               .variant = 3,
                                               .example = "out_channels: 2, modes: 3",
                                               .example_shape = {4, {2, 4, 3, 5}}};
