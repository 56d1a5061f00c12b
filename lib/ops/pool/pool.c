#include "ops/pool/pool.h"
#include "ir/ir.h"
#include "ops/copy/broadcast.h"
#include "ops/flops.h"
#include "ops/list.h"

/* A float holds every whole number up to this. */
enum { MAX_TAPS = 1 << 24 };

cv_value cv_op_avg_pool(cv_graph *g, cv_value x, const cv_window *window)
{
    x = cv_op_for_each_sample(g, x);
    cv_node node = {.op = &cv_pool_op, .attributes = window, .in = {x}};
    return cv_graph_record(g, node, cv_window_output(window, x->dtype));
}

cv_value cv_op_max_pool(cv_graph *g, cv_value x, const cv_window *window)
{
    if (cv_volume(window->kernel) > MAX_TAPS)
        return cv_graph_refuse(g, "a window is limited to 2^24 elements");

    x = cv_op_for_each_sample(g, x);
    cv_node node = {.op = &cv_max_pool_op, .attributes = window, .in = {x}};
    return cv_graph_record(g, node, cv_window_output(window, x->dtype));
}

/* The primitive also gives the taps. */
static cv_value lay_out_max_pool(cv_graph *g, const cv_node *node)
{
    cv_type taps = cv_window_output(node->attributes, CV_F32);
    cv_node primitive = *node;
    primitive.out[1] = &taps;
    return cv_lay_out_channels_last(g, &primitive);
}

static void pool_adjoint(cv_graph *g, const cv_node *node, cv_value dy)
{
    cv_value x = node->in[0];
    cv_node gradient = {.op = &cv_pool_grad_op, .attributes = node->attributes, .in = {dy}};
    cv_graph_add_gradient(g, x, cv_graph_append(g, gradient, *x));
}

static void max_pool_adjoint(cv_graph *g, const cv_node *node, cv_value dy)
{
    cv_value x = node->in[0];
    cv_value taps = node->out[1];
    cv_node gradient = {.op = &cv_max_pool_grad_op, .attributes = node->attributes, .in = {dy, taps}};
    cv_graph_add_gradient(g, x, cv_graph_append(g, gradient, *x));
}

static double pool_flops(const cv_node *node)
{
    const cv_window *window = node->attributes;
    return cv_result_numbers(node) * (double)cv_volume(window->kernel);
}

const cv_op_def cv_pool_op = {
    .name = "pool",
    .primitive = CV_OP_POOL,
    .attribute_size = sizeof(cv_window),
    .lay_out = cv_lay_out_channels_last,
    .adjoint = pool_adjoint,
    .flops = pool_flops,
};

const cv_op_def cv_pool_grad_op = {
    .name = "pool_grad",
    .primitive = CV_OP_POOL_GRAD,
    .attribute_size = sizeof(cv_window),
};

const cv_op_def cv_max_pool_op = {
    .name = "max_pool",
    .primitive = CV_OP_MAX_POOL,
    .attribute_size = sizeof(cv_window),
    .lay_out = lay_out_max_pool,
    .adjoint = max_pool_adjoint,
    .flops = pool_flops,
};

const cv_op_def cv_max_pool_grad_op = {
    .name = "max_pool_grad",
    .primitive = CV_OP_MAX_POOL_GRAD,
    .attribute_size = sizeof(cv_window),
};
