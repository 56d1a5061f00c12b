/* Convolutions and their transposes. A definition's variant is its number of spatial axes. */
#include "layers/internal.h"

/* clang-format off */
#define CONV_ARGS \
    {"out_channels", CV_ARG_INT, CV_POSITIVE, .required = true, .help = "Channels of the output."}, \
    {"kernel_size", CV_ARG_INT, CV_POSITIVE, .many = true, .required = true, .help = "Taps along each axis."}, \
    {"stride", CV_ARG_INT, CV_POSITIVE, .many = true, .fallback = "1", .help = "Step between windows."}, \
    {"padding", CV_ARG_INT, CV_NOT_NEGATIVE, .many = true, .fallback = "0", .words = "same valid", \
     .help = "At both ends of each axis."}, \
    {"dilation", CV_ARG_INT, CV_POSITIVE, .many = true, .fallback = "1", .help = "Step between taps."}, \
    {"groups", CV_ARG_INT, CV_POSITIVE, .fallback = "1", .help = "Independent groups of channels."}, \
    {"in_channels", CV_ARG_INT, CV_POSITIVE, .help = "Checked against the input, if given."}, \
    CV_BIAS_ARG, CV_DTYPE_ARG, CV_INIT_ARG
/* clang-format on */

static const cv_arg conv_args[] = {
    CONV_ARGS,
    {"padding_mode", CV_ARG_WORD, .fallback = "zeros", .words = "zeros circular", .help = "What the padding holds."},
    {0},
};

static const cv_arg transpose_args[] = {
    CONV_ARGS,
    {"output_padding", CV_ARG_INT, CV_NOT_NEGATIVE, .many = true, .fallback = "0",
     .help = "Added to the far end of each axis of the output."},
    {0},
};

static bool get_convolution(const cv_layer *layer, cv_value x, cv_window *w, int64_t after[3])
{
    if (!cv_layer_get_window(layer, x, w, after) || !cv_layer_expect_size(layer, "in_channels", w->in_channels))
        return false;
    w->out_channels = cv_yaml_int(layer->args, "out_channels");
    w->groups = cv_yaml_int(layer->args, "groups");
    if (w->in_channels % w->groups || w->out_channels % w->groups)
        cv_graph_refuse(layer->g, "groups (%" PRId64 ") must divide the channels, %" PRId64 " in and %" PRId64 " out",
                        w->groups, w->in_channels, w->out_channels);
    return !cv_graph_failed(layer->g);
}

static cv_value add_tensors(const cv_layer *layer, const cv_window *w, cv_dtype dtype, cv_value *bias)
{
    cv_shape shape = {2, {w->out_channels, w->in_channels / w->groups}};
    for (int axis = 3 - w->ndim; axis < 3; axis++)
        shape.dim[shape.ndim++] = w->kernel[axis];
    int64_t fan_in = cv_shape_count(cv_shape_without(shape, 0)), fan_out = cv_shape_count(cv_shape_without(shape, 1));
    cv_value weight = cv_layer_add_weight(layer, "weight", dtype, shape, fan_in, fan_out);
    *bias = cv_layer_add_bias(layer, "bias", dtype, cv_yaml_int(layer->args, "out_channels"), fan_in);
    return weight;
}

/* Moves the window's padding into x, filled from the opposite ends. */
static cv_value wrap_around(cv_graph *g, cv_value x, cv_window *w, const int64_t after[3])
{
    x = cv_op_channels_last(g, x);
    for (int i = 3 - w->ndim, axis = 1; i < 3; i++, axis++) {
        if (after[i] > w->in[i])
            return cv_graph_refuse(g, "circular padding of %" PRId64 " is more than the axis of %" PRId64, after[i],
                                   w->in[i]);
        w->in[i] += w->pad[i] + after[i];
        if (after[i])
            x = cv_op_cycle(g, x, axis, w->in[i], -w->pad[i], 1);
        w->pad[i] = 0;
    }
    return x;
}

static cv_value conv_record(const cv_layer *layer, cv_value x)
{
    cv_window w;
    int64_t after[3] = {0};
    if (!get_convolution(layer, x, &w, after) || !cv_layer_expect_output(layer, &w))
        return x;
    if (cv_yaml_is(layer->args, "padding", "same") && (w.stride[0] > 1 || w.stride[1] > 1 || w.stride[2] > 1))
        return cv_graph_refuse(layer->g, "padding: same needs a stride of 1");
    x = cv_layer_cast(layer, x);
    if (cv_yaml_is(layer->args, "padding_mode", "circular"))
        x = wrap_around(layer->g, x, &w, after);
    cv_value bias, weight = add_tensors(layer, &w, x->dtype, &bias);
    return cv_op_conv(layer->g, x, weight, bias, &w);
}

/* Makes `w` the window of the convolution that leads from the output back to x. An output_padding of a whole stride or
 * more, which dilation allows, gives that convolution more results than x has entries: those are zeros. */
static cv_value turn_around(const cv_layer *layer, cv_value x, cv_window *w)
{
    int64_t extra[3] = {0}, inputs = w->in_channels;
    if (!cv_layer_get_sizes(layer, "output_padding", w->ndim, extra + 3 - w->ndim))
        return x;
    w->in_channels = w->out_channels;
    w->out_channels = inputs;
    for (int i = 3 - w->ndim, axis = 1; i < 3; i++, axis++) {
        int64_t reach = (w->kernel[i] - 1) * w->dilation[i] + 1, size = w->in[i], stride = w->stride[i];
        if (extra[i] >= cv_max(stride, w->dilation[i]))
            return cv_graph_refuse(layer->g, "output_padding must be below the stride or the dilation");
        if (cv_yaml_is(layer->args, "padding", "same")) {
            w->pad[i] = cv_max(0, reach - stride + 1) / 2;
            extra[i] += 2 * w->pad[i] + stride - reach;
        }
        w->in[i] = (size - 1) * stride - 2 * w->pad[i] + reach + extra[i];
        w->out[i] = size + extra[i] / stride;
        if (w->in[i] < 1)
            return cv_graph_refuse(layer->g, "this padding leaves nothing of the input %s",
                                   cv_shape_text(layer->inputs[0]->shape).text);
        if (w->out[i] > size)
            x = cv_op_pad(layer->g, x, axis, 0, w->out[i] - size);
    }
    return x;
}

static cv_value transpose_record(const cv_layer *layer, cv_value x)
{
    cv_window w;
    int64_t after[3] = {0};
    if (!get_convolution(layer, x, &w, after))
        return x;
    x = turn_around(layer, cv_layer_cast(layer, x), &w);
    if (cv_graph_failed(layer->g))
        return x;
    cv_value bias, y = cv_op_conv_transpose(layer->g, x, add_tensors(layer, &w, x->dtype, &bias), &w);
    return bias ? cv_op_binary(layer->g, CV_MAP_ADD, y, cv_op_per_channel(layer->g, bias, 1 + w.ndim)) : y;
}

static const char conv_help[] = "y[o, p] = bias[o] + the sum of weight[o, i, t] x[i, stride p + dilation t - padding], "
                                "with no conjugate. Tensors: `weight` (out, in / groups, ...), `bias`.";
static const char transpose_help[] =
    "Adds weight[i, o, t] x[i, p] to y[o, stride p + dilation t - padding], and then the bias. With `padding: same`, "
    "each axis grows by the stride. Tensors: `weight` (in, out / groups, ...), `bias`.";

const cv_layer_def cv_layer_conv1d = {{"conv1d", .help = conv_help, .args = conv_args},
                                      .record = conv_record,
                                      .variant = 1,
                                      .example = "out_channels: 2, kernel_size: 3, padding: 1",
                                      .example_shape = {2, {4, 7}}};
const cv_layer_def cv_layer_conv2d = {{"conv2d", .help = conv_help, .args = conv_args},
                                      .record = conv_record,
                                      .variant = 2,
                                      .example = "out_channels: 2, kernel_size: 3, padding: 1"};
const cv_layer_def cv_layer_conv3d = {{"conv3d", .help = conv_help, .args = conv_args},
                                      .record = conv_record,
                                      .variant = 3,
                                      .example = "out_channels: 2, kernel_size: 3, padding: 1",
                                      .example_shape = {4, {2, 4, 3, 5}}};
const cv_layer_def cv_layer_conv_transpose1d = {{"conv_transpose1d", .help = transpose_help, .args = transpose_args},
                                                .record = transpose_record,
                                                .variant = 1,
                                                .example = "out_channels: 2, kernel_size: 2, stride: 2",
                                                .example_shape = {2, {4, 7}}};
const cv_layer_def cv_layer_conv_transpose2d = {{"conv_transpose2d", .help = transpose_help, .args = transpose_args},
                                                .record = transpose_record,
                                                .variant = 2,
                                                .example = "out_channels: 2, kernel_size: 2, stride: 2"};
const cv_layer_def cv_layer_conv_transpose3d = {{"conv_transpose3d", .help = transpose_help, .args = transpose_args},
                                                .record = transpose_record,
                                                .variant = 3,
                                                .example = "out_channels: 2, kernel_size: 2, stride: 2",
                                                .example_shape = {4, {2, 4, 3, 5}}};
