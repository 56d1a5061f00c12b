#include "export/onnx/ops/windows.h"
#include "ops/conv/window.h"

#include <math.h>

/* A window as the attributes of an ONNX node. `pads` has those in front of all axes, and then those behind. */
typedef struct {
    cv_onnx_list kernel, strides, dilations, pads;
    cv_onnx_list unread; /* the entries at the end of each axis that no window reaches */
} window_lists;

static window_lists lists_of(const cv_window *w)
{
    const int n = w->ndim;
    window_lists lists = {.kernel = {n}, .strides = {n}, .dilations = {n}, .pads = {2 * n}, .unread = {n}};

    for (int i = 0; i < n; i++) {
        int axis = CV_WINDOW_AXES - n + i;
        int64_t reach = (w->out[axis] - 1) * w->stride[axis] + (w->kernel[axis] - 1) * w->dilation[axis] + 1;
        int64_t behind = reach - w->pad[axis] - w->in[axis];

        lists.kernel.at[i] = w->kernel[axis];
        lists.strides.at[i] = w->stride[axis];
        lists.dilations.at[i] = w->dilation[axis];
        lists.pads.at[i] = w->pad[axis];
        lists.pads.at[n + i] = cv_max(behind, 0);
        lists.unread.at[i] = cv_max(-behind, 0);
    }
    return lists;
}

/* How many attributes all these operators have in common. */
enum { OF_ANY_WINDOW = 3 };

static cv_onnx_node sliding(const char *op, const window_lists *lists)
{
    cv_onnx_node node = {op};
    node.attributes[0] = (cv_onnx_attribute){"kernel_shape", CV_ONNX_LIST, .list = &lists->kernel};
    node.attributes[1] = (cv_onnx_attribute){"strides", CV_ONNX_LIST, .list = &lists->strides};
    node.attributes[2] = (cv_onnx_attribute){"pads", CV_ONNX_LIST, .list = &lists->pads};
    return node;
}

/* Convolution */

static cv_onnx_node convolution(const char *op, const cv_window *w, const window_lists *lists)
{
    cv_onnx_node node = sliding(op, lists);
    node.attributes[OF_ANY_WINDOW] = (cv_onnx_attribute){"dilations", CV_ONNX_LIST, .list = &lists->dilations};
    node.attributes[OF_ANY_WINDOW + 1] = (cv_onnx_attribute){"group", .integer = w->groups};
    return node;
}

/* A real x, with each part of the weight and of the bias. */
static cv_onnx_value convolve_real(cv_onnx_model *m, cv_onnx_node node, cv_onnx_tensor *x, cv_onnx_value weight,
                                   cv_onnx_value bias)
{
    node.in[0] = x;
    node.in[1] = weight.re;
    node.in[2] = bias.re;
    cv_onnx_value y = {cv_onnx_add(m, node)};
    if (!weight.im)
        return y;

    node.in[1] = weight.im;
    node.in[2] = bias.im;
    y.im = cv_onnx_add(m, node);
    return y;
}

/* ONNX Runtime fuses each sum, and an activation after it, into a convolution. */
static cv_onnx_value apply_filter(cv_onnx_model *m, cv_onnx_node node, cv_onnx_value x, cv_onnx_filter filter)
{
    x = cv_onnx_demote(x);
    cv_onnx_value y = convolve_real(m, node, x.re, filter.of_re, filter.bias);
    if (!x.im)
        return y;
    return cv_onnx_combine(m, "Add", y, convolve_real(m, node, x.im, filter.of_im, (cv_onnx_value){0}));
}

static cv_onnx_filter filter_of_weight(cv_onnx_model *m, cv_onnx_value weight)
{
    cv_onnx_filter filter = {.of_re = weight};
    if (weight.im)
        filter.of_im = cv_onnx_times_i(m, weight);
    return filter;
}

cv_onnx_filter cv_onnx_filter_of(cv_onnx_translation *t, const cv_node *conv)
{
    cv_onnx_filter filter = filter_of_weight(t->model, cv_onnx_weight(t, conv->in[1]));
    if (conv->in[2])
        filter.bias = cv_onnx_weight(t, conv->in[2]);
    return filter;
}

cv_onnx_value cv_onnx_convolve(cv_onnx_translation *t, const cv_node *conv, cv_onnx_filter filter)
{
    window_lists lists = lists_of(conv->attributes);
    cv_onnx_node node = convolution("Conv", conv->attributes, &lists);
    return apply_filter(t->model, node, cv_onnx_operand(t, conv->in[0]), filter);
}

static cv_onnx_value lower_conv(cv_onnx_translation *t, const cv_node *node)
{
    return cv_onnx_convolve(t, node, cv_onnx_filter_of(t, node));
}

/* This is the adjoint of the window's convolution: the transposed one, with the conjugate of the weight. */
static cv_onnx_value lower_conv_input_grad(cv_onnx_translation *t, const cv_node *node)
{
    cv_onnx_model *m = t->model;
    window_lists lists = lists_of(node->attributes);
    cv_onnx_node transposed = convolution("ConvTranspose", node->attributes, &lists);
    transposed.attributes[OF_ANY_WINDOW + 2] =
        (cv_onnx_attribute){"output_padding", CV_ONNX_LIST, .list = &lists.unread};

    cv_onnx_filter filter = filter_of_weight(m, cv_onnx_conj(m, cv_onnx_weight(t, node->in[1])));
    return apply_filter(m, transposed, cv_onnx_operand(t, node->in[0]), filter);
}

/* Pooling */

static cv_onnx_value lower_pool(cv_onnx_translation *t, const cv_node *node)
{
    window_lists lists = lists_of(node->attributes);
    cv_onnx_node pool = sliding("AveragePool", &lists);
    pool.attributes[OF_ANY_WINDOW] = (cv_onnx_attribute){"count_include_pad", .integer = true};
    return cv_onnx_on_parts(t->model, cv_onnx_operand(t, node->in[0]), pool);
}

/* As ops/pool/key.h has it. In double the squares are exact, so the same elements tie. */
static cv_onnx_tensor *max_pool_keys(cv_onnx_model *m, cv_onnx_value z)
{
    z.re = cv_onnx_cast(m, z.re, CV_ONNX_DOUBLE);
    z.im = cv_onnx_cast(m, z.im, CV_ONNX_DOUBLE);
    cv_onnx_value squares = cv_onnx_combine(m, "Mul", z, z);
    cv_onnx_tensor *keys = cv_onnx_binary(m, "Add", squares.re, squares.im);

    cv_onnx_tensor *is_number = cv_onnx_binary(m, "Equal", keys, keys);
    return cv_onnx_where(m, is_number, keys, cv_onnx_scalar(m, CV_ONNX_DOUBLE, INFINITY));
}

/* MaxPool's second output has the place of each winner among all the elements of the batch. */
static cv_onnx_value lower_max_pool(cv_onnx_translation *t, const cv_node *node)
{
    cv_onnx_model *m = t->model;
    window_lists lists = lists_of(node->attributes);
    cv_onnx_node pool = sliding("MaxPool", &lists);
    cv_onnx_value x = cv_onnx_operand(t, node->in[0]);
    if (!x.im)
        return cv_onnx_on_parts(m, x, pool);

    pool.in[0] = max_pool_keys(m, x);
    cv_onnx_tensor *winners = cv_onnx_add_many(m, pool, 2)->out[1];
    return cv_onnx_gather(m, cv_onnx_regroup(m, x, (cv_onnx_list){1, {-1}}), 0, winners);
}

const cv_onnx_lowering cv_onnx_window_lowerings[] = {
    {"conv", lower_conv},
    {"conv_input_grad", lower_conv_input_grad},
    {"pool", lower_pool},
    {"max_pool", lower_max_pool},
    {0},
};
