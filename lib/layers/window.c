/* Layers that slide a window: convolutions and pooling. A definition's variant is its number of spatial axes. */
#include "layers/internal.h"

static const cv_arg conv_args[] = {
    {"out_channels", CV_ARG_INT, CV_POSITIVE, .required = true, .help = "Channels of the output."},
    {"kernel_size", CV_ARG_INT, CV_POSITIVE, .many = true, .required = true, .help = "Taps along each axis."},
    {"stride", CV_ARG_INT, CV_POSITIVE, .many = true, .fallback = "1", .help = "Step between outputs."},
    {"padding", CV_ARG_INT, CV_NOT_NEGATIVE, .many = true, .fallback = "0", .words = "same valid",
     .help = "Added to both ends of each axis."},
    {"dilation", CV_ARG_INT, CV_POSITIVE, .many = true, .fallback = "1", .help = "Step between taps."},
    {"groups", CV_ARG_INT, CV_POSITIVE, .fallback = "1", .help = "Independent groups of channels."},
    {"padding_mode", CV_ARG_WORD, .fallback = "zeros", .words = "zeros circular", .help = "What the padding holds."},
    {"in_channels", CV_ARG_INT, CV_POSITIVE, .help = "Checked against the input, if given."},
    CV_BIAS_ARG,
    CV_DTYPE_ARG,
    {0},
};

static const cv_arg pool_args[] = {
    {"kernel_size", CV_ARG_INT, CV_POSITIVE, .many = true, .required = true, .help = "The window along each axis."},
    {"stride", CV_ARG_INT, CV_POSITIVE, .many = true, .help = "Step between outputs; the kernel size if left out."},
    {"padding", CV_ARG_INT, CV_NOT_NEGATIVE, .many = true, .fallback = "0",
     .help = "Zeros added to both ends; they count in the mean."},
    {0},
};

/* Leaves `sizes` alone if the key is absent or a word. */
static void get_sizes(const cv_layer *layer, const char *key, int64_t sizes[3])
{
    const cv_node *given = cv_node_get(layer->args, key);
    int rank = layer->def->variant, count = cv_node_length(given);
    if (!given || given->kind == CV_STRING) return;
    if (count != 1 && count != rank) cv_graph_refuse(layer->g, "%s needs one number or %d, not %d", key, rank, count);
    for (int i = 0; i < rank && !cv_graph_failed(layer->g); i++) {
        const cv_node *item = cv_node_item(given, count == 1 ? 0 : i);
        if (item->kind != CV_INT) cv_graph_refuse(layer->g, "%s: '%s' cannot stand in a list", key, item->text);
        sizes[3 - rank + i] = item->integer;
    }
}

/* `after` gets the padding behind each axis. */
static bool get_window(const cv_layer *layer, cv_value x, cv_window *w, int64_t after[3])
{
    cv_graph *g = layer->g;
    static const char *const axes[] = {"", "length", "height, width", "depth, height, width"};
    int rank = layer->def->variant;
    *w = (cv_window){rank,      1,         x->shape.dim[0], x->shape.dim[0], {1, 1, 1},
                     {1, 1, 1}, {1, 1, 1}, {1, 1, 1},       {1, 1, 1},       {0}};
    if (x->shape.rank != rank + 1)
        cv_graph_refuse(g, "needs an input of shape (channels, %s), not %s; a reshape can add a channel axis",
                        axes[rank], cv_shape_text(x->shape).text);
    get_sizes(layer, "kernel_size", w->kernel);
    get_sizes(layer, cv_node_get(layer->args, "stride") ? "stride" : "kernel_size", w->stride);
    get_sizes(layer, "dilation", w->dilation);
    get_sizes(layer, "padding", w->pad);
    for (int axis = 3 - rank; axis < 3 && !cv_graph_failed(g); axis++) {
        int64_t reach = (w->kernel[axis] - 1) * w->dilation[axis] + 1;
        after[axis] = w->pad[axis];
        if (cv_node_is(layer->args, "padding", "same")) {
            if (w->stride[axis] != 1) cv_graph_refuse(g, "padding: same needs a stride of 1");
            w->pad[axis] = (reach - 1) / 2;
            after[axis] = reach / 2;
        }
        w->in[axis] = x->shape.dim[axis - 2 + rank];
        int64_t padded = w->pad[axis] + w->in[axis] + after[axis];
        if (padded < reach)
            cv_graph_refuse(g, "the kernel spans %" PRId64 ", more than the input %s with its padding", reach,
                            cv_shape_text(x->shape).text);
        w->out[axis] = (padded - reach) / w->stride[axis] + 1;
    }
    return !cv_graph_failed(g);
}

/* Moves the window's padding into x, filled from the opposite ends. */
static cv_value wrap_around(cv_graph *g, cv_value x, cv_window *w, const int64_t after[3])
{
    for (int i = 3 - w->rank, axis = 1; i < 3; i++, axis++) {
        int64_t size = w->in[i], front = w->pad[i], back = after[i];
        if (back > size)
            return cv_graph_refuse(g, "circular padding of %" PRId64 " is more than the axis of %" PRId64, back, size);
        cv_value padded = cv_op_pad(g, x, axis, front, back);
        if (front)
            padded = cv_op_binary(g, CV_MAP_ADD, padded,
                                  cv_op_pad(g, cv_op_narrow(g, x, axis, size - front, front), axis, 0, size + back));
        if (back)
            padded = cv_op_binary(g, CV_MAP_ADD, padded,
                                  cv_op_pad(g, cv_op_narrow(g, x, axis, 0, back), axis, front + size, 0));
        x = padded;
        w->in[i] += front + back;
        w->pad[i] = 0;
    }
    return x;
}

static cv_value conv_record(const cv_layer *layer, cv_value x)
{
    cv_graph *g = layer->g;
    cv_window w;
    int64_t after[3] = {0};
    if (!get_window(layer, x, &w, after) || !cv_layer_expect_size(layer, "in_channels", w.in_channels)) return x;
    w.out_channels = cv_node_int(layer->args, "out_channels");
    w.groups = cv_node_int(layer->args, "groups");
    if (w.in_channels % w.groups || w.out_channels % w.groups)
        return cv_graph_refuse(g, "groups (%" PRId64 ") must divide the channels, %" PRId64 " in and %" PRId64 " out",
                               w.groups, w.in_channels, w.out_channels);
    x = cv_layer_cast(layer, x);
    if (cv_node_is(layer->args, "padding_mode", "circular")) x = wrap_around(g, x, &w, after);
    cv_shape shape = {2, {w.out_channels, w.in_channels / w.groups}};
    for (int axis = 3 - w.rank; axis < 3; axis++) shape.dim[shape.rank++] = w.kernel[axis];
    int64_t fan_in = cv_shape_count(cv_shape_without(shape, 0));
    cv_value weight = cv_layer_add_weight(layer, "weight", x->dtype, shape, fan_in), bias = NULL;
    if (cv_node_int(layer->args, "bias"))
        bias = cv_layer_add_weight(layer, "bias", x->dtype, (cv_shape){1, {w.out_channels}}, fan_in);
    return cv_op_conv(g, x, weight, bias, &w);
}

static cv_value avg_pool_record(const cv_layer *layer, cv_value x)
{
    cv_window w;
    int64_t after[3] = {0};
    if (!get_window(layer, x, &w, after)) return x;
    for (int axis = 0; axis < 3; axis++)
        if (2 * w.pad[axis] > w.kernel[axis])
            return cv_graph_refuse(layer->g, "padding can be at most half of kernel_size");
    return cv_op_avg_pool(layer->g, x, &w);
}

static const char conv_help[] = "Cross-correlation, as in PyTorch.", pool_help[] = "The mean over each window.";
const cv_layer_def cv_layer_conv1d = {
    {"conv1d", .help = conv_help, .args = conv_args}, .variant = 1, .record = conv_record};
const cv_layer_def cv_layer_conv2d = {
    {"conv2d", .help = conv_help, .args = conv_args}, .variant = 2, .record = conv_record};
const cv_layer_def cv_layer_conv3d = {
    {"conv3d", .help = conv_help, .args = conv_args}, .variant = 3, .record = conv_record};
const cv_layer_def cv_layer_avg_pool1d = {
    {"avg_pool1d", .help = pool_help, .args = pool_args}, .variant = 1, .record = avg_pool_record};
const cv_layer_def cv_layer_avg_pool2d = {
    {"avg_pool2d", .help = pool_help, .args = pool_args}, .variant = 2, .record = avg_pool_record};
const cv_layer_def cv_layer_avg_pool3d = {
    {"avg_pool3d", .help = pool_help, .args = pool_args}, .variant = 3, .record = avg_pool_record};
