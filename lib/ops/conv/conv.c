#include "ops/conv/conv.h"
#include "ir/ir.h"
#include "ops/copy/broadcast.h"
#include "ops/copy/shapes.h"
#include "ops/copy/sums.h"
#include "ops/flops.h"
#include "ops/list.h"
#include "ops/map/map.h"

cv_value cv_op_conv(cv_graph *g, cv_value x, cv_value weight, cv_value bias, const cv_window *window)
{
    x = cv_op_for_each_sample(g, x);
    cv_node node = {.op = &cv_conv_op, .attributes = window, .in = {x, weight, bias}};
    return cv_graph_record(g, node, cv_window_output(window, x->dtype));
}

/* The adjoint of a convolution conjugates its weight, and a transposed convolution does not. */
static cv_value record_transpose(cv_graph *g, cv_value x, cv_value weight, const cv_window *window)
{
    x = cv_op_for_each_sample(g, x);
    cv_node node = {.op = &cv_conv_input_grad_op, .attributes = window, .in = {x, cv_op_conj(g, weight)}};
    return cv_graph_record(g, node, cv_window_input(window, x->dtype));
}

/* Whether it turns frames back into a signal of very few channels, as the decoder of an audio model does. */
static bool joins_frames(const cv_window *w, cv_dtype dtype)
{
    enum { MOST_FLOATS = 4, LEAST_STRIDE = 4 };
    const bool has_whole_phases = w->dilation[2] == 1 && w->kernel[2] % w->stride[2] == 0;
    const bool covers_result = w->pad[2] + w->in[2] <= (w->out[2] - 1) * w->stride[2] + w->kernel[2];
    const bool is_thin = w->in_channels * cv_dtype_parts(dtype) <= MOST_FLOATS && w->stride[2] >= LEAST_STRIDE;
    return w->ndim == 1 && w->groups == 1 && has_whole_phases && covers_result && is_thin;
}

/* So few channels would leave vectors nearly empty. But with t = stride m + f, the entry stride j + f of the result
 * takes tap t from x[j - m]. That is a transpose of stride 1, to a channel for each phase f. */
static cv_value transpose_by_phases(cv_graph *g, cv_value x, cv_value weight, const cv_window *w)
{
    const int64_t stride = w->stride[2];
    cv_window phases = *w;
    phases.in_channels = w->in_channels * stride;
    phases.kernel[2] = w->kernel[2] / stride;
    phases.stride[2] = 1;
    phases.pad[2] = 0;
    phases.in[2] = w->out[2] + phases.kernel[2] - 1;

    weight = cv_op_reshape(g, weight, (cv_shape){4, {w->out_channels, w->in_channels, phases.kernel[2], stride}});
    weight = cv_op_permute(g, weight, (int[]){0, 1, 3, 2});
    weight = cv_op_reshape(g, weight, (cv_shape){3, {w->out_channels, phases.in_channels, phases.kernel[2]}});

    cv_value y = record_transpose(g, x, weight, &phases);
    y = cv_op_reshape(g, y, (cv_shape){3, {w->in_channels, stride, phases.in[2]}});
    y = cv_op_permute(g, y, (int[]){0, 2, 1});
    y = cv_op_reshape(g, y, (cv_shape){2, {w->in_channels, phases.in[2] * stride}});
    return cv_op_narrow(g, y, 1, w->pad[2], w->in[2]);
}

cv_value cv_op_conv_transpose(cv_graph *g, cv_value x, cv_value weight, const cv_window *window)
{
    if (joins_frames(window, x->dtype))
        return transpose_by_phases(g, x, weight, window);
    return record_transpose(g, x, weight, window);
}

/* Appends another primitive with the window of `forward`. */
static cv_value append(cv_graph *g, const cv_op_def *op, const cv_node *forward, cv_value a, cv_value b, cv_type result)
{
    return cv_graph_append(g, (cv_node){.op = op, .attributes = forward->attributes, .in = {a, b}}, result);
}

static void conv_adjoint(cv_graph *g, const cv_node *node, cv_value dy)
{
    cv_value x = node->in[0];
    cv_value weight = node->in[1];
    cv_value bias = node->in[2];

    if (cv_needs_gradient(g, bias))
        cv_graph_add_gradient(g, bias, cv_op_channel_sums(g, dy));
    if (cv_needs_gradient(g, weight)) {
        cv_type partial = cv_type_in_scope(weight, CV_PARTIAL);
        cv_graph_add_gradient(g, weight,
                              append(g, &cv_conv_weight_grad_op, node, cv_op_allow_recompute(g, x), dy, partial));
    }
    if (cv_needs_gradient(g, x))
        cv_graph_add_gradient(g, x, append(g, &cv_conv_input_grad_op, node, dy, weight, *x));
}

/* The adjoint of an adjoint is the convolution itself, so x and dy exchange their roles. */
static void conv_input_grad_adjoint(cv_graph *g, const cv_node *node, cv_value dy)
{
    cv_value x = node->in[0];
    cv_value weight = node->in[1];

    if (cv_needs_gradient(g, weight)) {
        cv_type partial = cv_type_in_scope(weight, CV_PARTIAL);
        cv_graph_add_gradient(g, weight,
                              append(g, &cv_conv_weight_grad_op, node, dy, cv_op_allow_recompute(g, x), partial));
    }
    if (cv_needs_gradient(g, x))
        cv_graph_add_gradient(g, x, append(g, &cv_conv_op, node, dy, weight, *x));
}

static double conv_flops(const cv_node *node)
{
    const cv_window *window = node->attributes;
    int64_t taps = cv_volume(window->kernel) * (window->in_channels / window->groups);
    int64_t outputs = cv_volume(window->out) * window->out_channels;
    return cv_multiply_add_flops(node->out[0]->dtype) * (double)outputs * (double)taps;
}

/* The two gradients of a convolution read the same dy, and transform it alike. They are joined only within a layer, so
 * that each layer's time stays its own. */
static bool fuse_gradients(cv_graph *g, const cv_node *to_input, cv_fusion *fusion)
{
    cv_value dy = to_input->in[0];
    if (to_input->op != &cv_conv_input_grad_op || dy->dtype != CV_C64)
        return false;

    for (const cv_use *use = cv_info(dy)->uses; use; use = use->earlier) {
        cv_node *to_weight = use->reader;
        if (to_weight->op != &cv_conv_weight_grad_op || to_weight->in[1] != dy)
            continue;
        if (to_weight->layer != to_input->layer || !cv_window_equal(to_weight->attributes, to_input->attributes))
            continue;

        fusion->earlier = to_weight;
        fusion->fused = (cv_node){
            .op = &cv_conv_grads_op,
            .attributes = to_input->attributes,
            .in = {dy, to_input->in[1], to_weight->in[0]},
            .out = {to_input->out[0], to_weight->out[0]},
        };
        return true;
    }
    return false;
}

const cv_op_def cv_conv_op = {
    .name = "conv",
    .primitive = CV_OP_CONV,
    .attribute_size = sizeof(cv_window),
    .lay_out = cv_lay_out_channels_last,
    .adjoint = conv_adjoint,
    .flops = conv_flops,
};

const cv_op_def cv_conv_input_grad_op = {
    .name = "conv_input_grad",
    .primitive = CV_OP_CONV_INPUT_GRAD,
    .attribute_size = sizeof(cv_window),
    .lay_out = cv_lay_out_channels_last,
    .adjoint = conv_input_grad_adjoint,
    .flops = conv_flops,
};

const cv_op_def cv_conv_weight_grad_op = {
    .name = "conv_weight_grad",
    .primitive = CV_OP_CONV_WEIGHT_GRAD,
    .attribute_size = sizeof(cv_window),
};

const cv_op_def cv_conv_grads_op = {
    .name = "conv_grads",
    .primitive = CV_OP_CONV_GRADS,
    .attribute_size = sizeof(cv_window),
    .fuse = fuse_gradients,
};
