/* The layer of a Fourier neural operator (Li et al., 2021). Of m modes, mode j is the frequency j - floor(m / 2). */
#include "layers/arguments.h"
#include "layers/axes.h"
#include "layers/checks.h"
#include "layers/tensors.h"
#include "math/elementary.h"

#include <math.h>

static const cv_arg spectral_conv_args[] = {
    {.name = "out_channels",
     .type = CV_ARG_INT,
     .range = CV_POSITIVE,
     .required = true,
     .help = "Channels of the output."},
    {.name = "modes",
     .type = CV_ARG_INT,
     .range = CV_POSITIVE,
     .many = true,
     .required = true,
     .help = "How many frequencies to keep along each axis."},
    {.name = "in_channels", .type = CV_ARG_INT, .range = CV_POSITIVE, .help = "Checked against the input, if given."},
    CV_INIT_ARG,
    {0},
};

enum { MAX_MATRIX_MODES = 48, MAX_MATRIX_LENGTH = 4096 };

/* For a few modes, a product with those rows of the Fourier matrix is less work than a whole FFT. */
static bool suits_a_matrix(int64_t modes, int64_t length)
{
    return modes <= MAX_MATRIX_MODES && length <= MAX_MATRIX_LENGTH;
}

/* 2 pi frequency t / length, with whole turns taken out while that is still exact. */
static double angle_of(int64_t mode, int64_t modes, int64_t t, int64_t length)
{
    int64_t frequency = mode - modes / 2;
    return 2 * CV_PI * (double)(frequency * t % length) / (double)length;
}

/* (modes, length), with the entries e^(-i angle) */
static cv_value analysis_matrix(cv_graph *g, int64_t modes, int64_t length)
{
    float(*entries)[2] = cv_graph_alloc(g, modes * length, sizeof *entries);
    if (!entries)
        return cv_graph_give_up(g);

    for (int64_t mode = 0; mode < modes; mode++) {
        for (int64_t t = 0; t < length; t++) {
            double angle = angle_of(mode, modes, t, length);
            float *entry = entries[mode * length + t];
            entry[0] = (float)cv_double_cos(angle);
            entry[1] = (float)cv_double_sin(-angle);
        }
    }
    return cv_graph_add_constant(g, CV_C64, (cv_shape){2, {modes, length}}, entries);
}

/* (length, modes), with the entries e^(i angle) / length */
static cv_value synthesis_matrix(cv_graph *g, int64_t modes, int64_t length)
{
    float(*entries)[2] = cv_graph_alloc(g, modes * length, sizeof *entries);
    if (!entries)
        return cv_graph_give_up(g);

    double scale = 1 / (double)length;
    for (int64_t t = 0; t < length; t++) {
        for (int64_t mode = 0; mode < modes; mode++) {
            double angle = angle_of(mode, modes, t, length);
            float *entry = entries[t * modes + mode];
            entry[0] = (float)(scale * cv_double_cos(angle));
            entry[1] = (float)(scale * cv_double_sin(angle));
        }
    }
    return cv_graph_add_constant(g, CV_C64, (cv_shape){2, {length, modes}}, entries);
}

static cv_value to_modes(cv_graph *g, cv_value x, int axis, int64_t modes)
{
    int64_t length = x->shape.dim[axis];
    if (suits_a_matrix(modes, length)) {
        cv_value matrix = analysis_matrix(g, modes, length);
        x = cv_op_channels_last(g, x);
        return cv_op_transform(g, x, axis, matrix);
    }

    cv_value spectrum = cv_op_fft(g, x, (cv_fft){.axes = cv_axis_bit(axis)});
    return cv_op_cycle(g, spectrum, axis, modes, -(modes / 2), 1);
}

static cv_value from_modes(cv_graph *g, cv_value x, int axis, int64_t length)
{
    int64_t modes = x->shape.dim[axis];
    x = cv_op_channels_last(g, x);
    if (suits_a_matrix(modes, length)) {
        cv_value matrix = synthesis_matrix(g, modes, length);
        return cv_op_transform(g, x, axis, matrix);
    }

    cv_value scaled = cv_op_times(g, x, 1 / (double)length);
    cv_value padded = cv_op_pad(g, scaled, axis, 0, length - modes);
    cv_value spectrum = cv_op_cycle(g, padded, axis, length, modes / 2, 1);
    return cv_op_fft(g, spectrum, (cv_fft){.axes = cv_axis_bit(axis), .inverse = true});
}

/* `x` is (in_channels, kept modes...), and the weight (in_channels, out_channels, modes...). Where a grid has fewer
 * frequencies than the weight, those about zero serve. */
static cv_value mix_channels(const cv_layer *layer, cv_value x, const int64_t *modes)
{
    int64_t in_channels = x->shape.dim[0];
    int64_t out_channels = cv_args_int(layer->args, "out_channels");
    cv_shape shape = {2, {in_channels, out_channels}};
    for (int axis = 1; axis < x->shape.ndim; axis++)
        shape.dim[shape.ndim++] = modes[axis - 1];

    cv_value weight = cv_layer_add_weight(layer, "weight", CV_C64, shape, in_channels, out_channels);
    for (int axis = 1; axis < x->shape.ndim; axis++) {
        int64_t all = modes[axis - 1];
        int64_t kept = x->shape.dim[axis];
        if (kept == all)
            continue;

        weight = cv_op_narrow(layer->g, weight, axis + 1, all / 2 - kept / 2, kept);
        if (layer->training)
            cv_graph_warn(layer->g, "has more modes than the grid has points, so some of its weights cannot learn");
    }
    return cv_op_mix(layer->g, x, weight);
}

static cv_value spectral_conv_record(const cv_layer *layer, cv_value x)
{
    cv_graph *g = layer->g;
    int ndim = layer->def->ndim;
    cv_shape whole = x->shape;
    int64_t modes[CV_MAX_AXES];
    if (!cv_layer_expect_spatial_axes(layer, x))
        return x;
    if (!cv_layer_expect_size(layer, "in_channels", whole.dim[0]))
        return x;
    if (!cv_layer_get_sizes(layer, "modes", ndim, modes))
        return x;

    x = cv_op_promote(g, x);
    for (int axis = 1; axis <= ndim; axis++)
        x = to_modes(g, x, axis, cv_min(modes[axis - 1], whole.dim[axis]));

    x = mix_channels(layer, x, modes);

    for (int axis = ndim; axis >= 1 && !cv_graph_failed(g); axis--)
        x = from_modes(g, x, axis, whole.dim[axis]);
    return x;
}

static const char spectral_conv_help[] =
    "Takes the FFT, keeps the frequencies -floor(m / 2) to ceil(m / 2) - 1 of each axis, mixes the channels at each, "
    "and transforms back. A grid of fewer than m points keeps all that it has. The output is complex. Tensors: "
    "`weight` (in, out, modes...), in that order of frequencies.";

const cv_layer_def cv_layer_spectral_conv1d = {
    .kind.name = "spectral_conv1d",
    .kind.help = spectral_conv_help,
    .kind.args = spectral_conv_args,
    .record = spectral_conv_record,
    .ndim = 1,
    .example = "out_channels: 2, modes: 3",
    .example_shape = {2, {4, 7}},
};

const cv_layer_def cv_layer_spectral_conv2d = {
    .kind.name = "spectral_conv2d",
    .kind.help = spectral_conv_help,
    .kind.args = spectral_conv_args,
    .record = spectral_conv_record,
    .ndim = 2,
    .example = "out_channels: 2, modes: 3",
};

const cv_layer_def cv_layer_spectral_conv3d = {
    .kind.name = "spectral_conv3d",
    .kind.help = spectral_conv_help,
    .kind.args = spectral_conv_args,
    .record = spectral_conv_record,
    .ndim = 3,
    .example = "out_channels: 2, modes: 3",
    .example_shape = {4, {2, 4, 3, 5}},
};
