/* Convolutions and their transposes. */
#include "layers/arguments.h"
#include "layers/checks.h"
#include "layers/tensors.h"
#include "layers/window.h"

#include <inttypes.h>

/* What both directions share */

/* clang-format off */
#define CONVOLUTION_ARGS(padding_words, padding_help) \
    {.name = "out_channels", .type = CV_ARG_INT, .range = CV_POSITIVE, .required = true, \
     .help = "Channels of the output."}, \
    {.name = "kernel_size", .type = CV_ARG_INT, .range = CV_POSITIVE, .many = true, .required = true, \
     .help = "Taps along each axis."}, \
    {.name = "stride", .type = CV_ARG_INT, .range = CV_POSITIVE, .many = true, .fallback = "1", \
     .help = "Step between windows."}, \
    {.name = "padding", .type = CV_ARG_INT, .range = CV_NOT_NEGATIVE, .many = true, .fallback = "0", \
     .words = (padding_words), .help = (padding_help)}, \
    {.name = "dilation", .type = CV_ARG_INT, .range = CV_POSITIVE, .many = true, .fallback = "1", \
     .help = "Step between taps."}, \
    {.name = "groups", .type = CV_ARG_INT, .range = CV_POSITIVE, .fallback = "1", \
     .help = "Independent groups of channels."}, \
    {.name = "in_channels", .type = CV_ARG_INT, .range = CV_POSITIVE, .help = "Checked against the input, if given."}, \
    {.name = "algorithm", .type = CV_ARG_WORD, .words = "auto direct", .implied = "auto", \
     .help = "`direct` rules out Winograd's, whose error at an output is relative to the largest value near it."}, \
    CV_BIAS_ARG, \
    CV_DTYPE_ARG, \
    CV_INIT_ARG
#define USUAL_CONVOLUTION_ARGS CONVOLUTION_ARGS("same valid", "At both ends of each axis.")
#define PADDING_MODE_ARG \
    {.name = "padding_mode", .type = CV_ARG_WORD, .words = "zeros circular reflect replicate", .fallback = "zeros", \
     .help = "What the padding holds."}
/* clang-format on */

/* All of the window but the lengths of its output. With `padding: same`, the padding is left at 0. */
static bool read_window(const cv_layer *layer, cv_value x, cv_window *w)
{
    if (!cv_layer_start_window(layer, x, w))
        return false;
    if (!cv_layer_get_window_sizes(layer, "dilation", w->dilation))
        return false;
    if (!cv_layer_get_window_sizes(layer, "padding", w->pad))
        return false;
    if (!cv_layer_expect_size(layer, "in_channels", w->in_channels))
        return false;

    w->algorithm = cv_args_is(layer->args, "algorithm", "direct") ? CV_DIRECT_ALGORITHM : CV_ANY_ALGORITHM;
    w->out_channels = cv_args_int(layer->args, "out_channels");
    w->groups = cv_args_int(layer->args, "groups");
    if (w->in_channels % w->groups != 0 || w->out_channels % w->groups != 0) {
        cv_graph_refuse(layer->g, "groups (%" PRId64 ") must divide the channels, %" PRId64 " in and %" PRId64 " out",
                        w->groups, w->in_channels, w->out_channels);
        return false;
    }
    return true;
}

typedef struct {
    cv_value weight;
    cv_value bias; /* or NULL */
} conv_tensors;

static conv_tensors add_tensors(const cv_layer *layer, const cv_window *w, cv_dtype dtype)
{
    cv_shape shape = {2, {w->out_channels, w->in_channels / w->groups}};
    for (int i = cv_window_first_entry(w); i < CV_WINDOW_AXES; i++)
        shape.dim[shape.ndim++] = w->kernel[i];

    int64_t fan_in = cv_shape_count(cv_shape_without(shape, 0));
    int64_t fan_out = cv_shape_count(cv_shape_without(shape, 1));

    /* The layer's own, which for a transpose are its window's in_channels. */
    int64_t out_channels = cv_args_int(layer->args, "out_channels");

    conv_tensors tensors;
    tensors.weight = cv_layer_add_weight(layer, "weight", dtype, shape, fan_in, fan_out);
    tensors.bias = cv_layer_add_bias(layer, "bias", dtype, out_channels, fan_in);
    return tensors;
}

/* Convolution */

static const cv_arg conv_args[] = {USUAL_CONVOLUTION_ARGS, PADDING_MODE_ARG, {0}};

static const cv_arg conv1d_args[] = {
    CONVOLUTION_ARGS("same valid causal", "At both ends. `causal` pads only the start, so that no output looks ahead."),
    PADDING_MODE_ARG,
    {0},
};

/* Settles the padding at both ends, and the lengths of the output. `same` needs span - 1 entries of padding in all.
 * Where that is odd, the far end gets the larger part, as in PyTorch. `causal` puts it all in front. */
static bool finish_window(const cv_layer *layer, cv_window *w, int64_t pad_after[CV_WINDOW_AXES])
{
    bool keeps_lengths = cv_args_is(layer->args, "padding", "same");
    bool is_causal = w->ndim == 1 && cv_args_is(layer->args, "padding", "causal");
    bool is_strided = false;
    for (int i = 0; i < CV_WINDOW_AXES; i++) {
        pad_after[i] = w->pad[i];
        if (keeps_lengths) {
            w->pad[i] = (cv_window_span(w, i) - 1) / 2;
            pad_after[i] = cv_window_span(w, i) / 2;
        }
        if (is_causal)
            w->pad[i] = cv_window_span(w, i) - 1;
        if (w->stride[i] > 1)
            is_strided = true;
    }

    if (keeps_lengths && is_strided) {
        cv_graph_refuse(layer->g, "padding: same needs a stride of 1");
        return false;
    }
    return cv_layer_finish_window(layer, w, pad_after);
}

/* The kernels pad only with zeros, so any other padding moves from the window into x. */
static cv_value pad_input(cv_graph *g, cv_value x, cv_window *w, const int64_t pad_after[CV_WINDOW_AXES],
                          cv_padding_mode mode)
{
    x = cv_op_channels_last(g, x);

    for (int i = cv_window_first_entry(w); i < CV_WINDOW_AXES; i++) {
        x = cv_op_extend(g, x, cv_window_sample_axis(w, i), w->pad[i], pad_after[i], mode);
        w->in[i] += w->pad[i] + pad_after[i];
        w->pad[i] = 0;
    }
    return x;
}

static cv_value conv_record(const cv_layer *layer, cv_value x)
{
    cv_window w;
    int64_t pad_after[CV_WINDOW_AXES];
    if (!read_window(layer, x, &w))
        return x;
    if (!finish_window(layer, &w, pad_after))
        return x;

    x = cv_layer_cast(layer, x);
    cv_padding_mode mode = cv_layer_padding_mode(layer, "padding_mode");
    if (mode != CV_PAD_ZEROS)
        x = pad_input(layer->g, x, &w, pad_after, mode);

    conv_tensors tensors = add_tensors(layer, &w, x->dtype);
    return cv_op_conv(layer->g, x, tensors.weight, tensors.bias, &w);
}

static const char conv_help[] = "y[o, p] = bias[o] + the sum of weight[o, i, t] x[i, stride p + dilation t - padding], "
                                "with no conjugate. Tensors: `weight` (out, in / groups, ...), `bias`.";

const cv_layer_def cv_layer_conv1d = {
    .kind.name = "conv1d",
    .kind.help = conv_help,
    .kind.args = conv1d_args,
    .record = conv_record,
    .ndim = 1,
    .example = "out_channels: 2, kernel_size: 3, padding: 1",
    .example_shape = {2, {4, 7}},
};

const cv_layer_def cv_layer_conv2d = {
    .kind.name = "conv2d",
    .kind.help = conv_help,
    .kind.args = conv_args,
    .record = conv_record,
    .ndim = 2,
    .example = "out_channels: 2, kernel_size: 3, padding: 1",
};

const cv_layer_def cv_layer_conv3d = {
    .kind.name = "conv3d",
    .kind.help = conv_help,
    .kind.args = conv_args,
    .record = conv_record,
    .ndim = 3,
    .example = "out_channels: 2, kernel_size: 3, padding: 1",
    .example_shape = {4, {2, 4, 3, 5}},
};

/* The transpose */

static const cv_arg transpose_args[] = {
    USUAL_CONVOLUTION_ARGS,
    {.name = "output_padding",
     .type = CV_ARG_INT,
     .range = CV_NOT_NEGATIVE,
     .many = true,
     .fallback = "0",
     .help = "Added to the far end of each axis of the output."},
    {0},
};

/* An axis of length n becomes one of (n - 1) stride - 2 padding + span + extra, where `extra` is the output_padding. */
static bool reverse_axis(const cv_layer *layer, cv_window *w, int i, int64_t extra)
{
    int64_t length = w->in[i];
    int64_t stride = w->stride[i];
    int64_t span = cv_window_span(w, i);
    if (extra >= cv_max(stride, w->dilation[i])) {
        cv_graph_refuse(layer->g, "output_padding must be below the stride or the dilation");
        return false;
    }

    /* To come out at n stride, take the least padding that cuts enough, and give back at the far end what is short. */
    if (cv_args_is(layer->args, "padding", "same")) {
        w->pad[i] = cv_max(0, span - stride + 1) / 2;
        extra += 2 * w->pad[i] + stride - span;
    }

    w->in[i] = (length - 1) * stride - 2 * w->pad[i] + span + extra;
    w->out[i] = length + extra / stride;
    if (w->in[i] < 1) {
        cv_graph_refuse(layer->g, "this padding leaves nothing of the input %s", cv_layer_input_text(layer).text);
        return false;
    }
    return true;
}

/* Makes `w` the window of the convolution that leads from the output back to x. An output_padding of a whole stride or
 * more, which dilation allows, gives that convolution more results than x has entries, so x is returned with zeros for
 * those. */
static cv_value reverse_window(const cv_layer *layer, cv_value x, cv_window *w)
{
    int64_t output_padding[CV_WINDOW_AXES] = {0};
    if (!cv_layer_get_window_sizes(layer, "output_padding", output_padding))
        return x;

    int64_t channels_of_x = w->in_channels;
    w->in_channels = w->out_channels;
    w->out_channels = channels_of_x;

    for (int i = cv_window_first_entry(w); i < CV_WINDOW_AXES; i++) {
        int64_t length = w->in[i];
        if (!reverse_axis(layer, w, i, output_padding[i]))
            return x;
        if (w->out[i] > length)
            x = cv_op_pad(layer->g, x, cv_window_sample_axis(w, i), 0, w->out[i] - length);
    }
    return x;
}

static cv_value transpose_record(const cv_layer *layer, cv_value x)
{
    cv_graph *g = layer->g;
    cv_window w;
    if (!read_window(layer, x, &w))
        return x;

    x = cv_layer_cast(layer, x);
    if (cv_graph_failed(g))
        return x;
    x = reverse_window(layer, x, &w);
    if (cv_graph_failed(g))
        return x;

    conv_tensors tensors = add_tensors(layer, &w, x->dtype);
    cv_value y = cv_op_conv_transpose(g, x, tensors.weight, &w);
    if (!tensors.bias)
        return y;

    cv_value bias = cv_op_per_channel(g, tensors.bias, 1 + w.ndim);
    return cv_op_add(g, y, bias);
}

static const char transpose_help[] =
    "Adds weight[i, o, t] x[i, p] to y[o, stride p + dilation t - padding], and then the bias. With `padding: same`, "
    "each axis grows by the stride. Tensors: `weight` (in, out / groups, ...), `bias`.";

const cv_layer_def cv_layer_conv_transpose1d = {
    .kind.name = "conv_transpose1d",
    .kind.help = transpose_help,
    .kind.args = transpose_args,
    .record = transpose_record,
    .ndim = 1,
    .example = "out_channels: 2, kernel_size: 2, stride: 2",
    .example_shape = {2, {4, 7}},
};

const cv_layer_def cv_layer_conv_transpose2d = {
    .kind.name = "conv_transpose2d",
    .kind.help = transpose_help,
    .kind.args = transpose_args,
    .record = transpose_record,
    .ndim = 2,
    .example = "out_channels: 2, kernel_size: 2, stride: 2",
};

const cv_layer_def cv_layer_conv_transpose3d = {
    .kind.name = "conv_transpose3d",
    .kind.help = transpose_help,
    .kind.args = transpose_args,
    .record = transpose_record,
    .ndim = 3,
    .example = "out_channels: 2, kernel_size: 2, stride: 2",
    .example_shape = {4, {2, 4, 3, 5}},
};
