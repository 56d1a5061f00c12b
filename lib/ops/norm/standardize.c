#include "ops/norm/standardize.h"
#include "ir/ir.h"
#include "ops/copy/broadcast.h"
#include "ops/list.h"
#include "ops/norm/whiten.h"

cv_value cv_op_standardize_groups(cv_graph *g, cv_value x, int64_t groups, double eps)
{
    cv_groups attributes = {.groups = groups, .eps = eps};
    return cv_graph_record(g, (cv_node){.op = &cv_standardize_op, .attributes = &attributes, .in = {x}}, *x);
}

/* In a row-major sample the groups are equal runs of memory, and so are the lines. */
cv_value cv_op_standardize_lines(cv_graph *g, cv_value x, double eps)
{
    int64_t lines = cv_shape_count(cv_shape_without(x->shape, x->shape.ndim - 1));
    return cv_op_standardize_groups(g, cv_op_row_major(g, x), lines, eps);
}

/* The kernels take either layout: a row-major sample counts as one pixel. */
static cv_value lay_out(cv_graph *g, const cv_node *node)
{
    cv_value x = node->in[0];
    int64_t floats = cv_shape_count(x->shape) * cv_dtype_parts(x->dtype);

    cv_groups groups = *(const cv_groups *)node->attributes;
    groups.pixels = x->channels_last ? cv_lines_of(x).lines : 1;
    groups.width = floats / (groups.pixels * groups.groups);
    return cv_graph_append(g, (cv_node){.op = node->op, .attributes = &groups, .in = {x}}, *x);
}

static void adjoint(cv_graph *g, const cv_node *node, cv_value dy)
{
    cv_value x = node->in[0];
    cv_node gradient = {.op = &cv_standardize_grad_op, .attributes = node->attributes, .in = {x, dy}};
    cv_graph_add_gradient(g, x, cv_graph_append(g, gradient, *x));
}

const cv_op_def cv_standardize_op = {
    .name = "standardize",
    .primitive = CV_OP_STANDARDIZE,
    .attribute_size = sizeof(cv_groups),
    .lay_out = lay_out,
    .adjoint = adjoint,
    .flops = cv_whitening_flops,
};

const cv_op_def cv_standardize_grad_op = {
    .name = "standardize_grad",
    .primitive = CV_OP_STANDARDIZE_GRAD,
    .attribute_size = sizeof(cv_groups),
};
