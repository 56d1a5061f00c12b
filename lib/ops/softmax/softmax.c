#include "ops/softmax/softmax.h"
#include "ir/ir.h"
#include "ops/copy/broadcast.h"
#include "ops/copy/sums.h"
#include "ops/flops.h"
#include "ops/list.h"
#include "ops/map/map.h"

cv_value cv_op_log_softmax(cv_graph *g, cv_value x)
{
    cv_lines lines = cv_lines_of(x);
    return cv_graph_record(g, (cv_node){.op = &cv_log_softmax_op, .attributes = &lines, .in = {x}}, *x);
}

cv_value cv_op_argmax(cv_graph *g, cv_value x)
{
    cv_lines lines = cv_lines_of(x);
    cv_type result = *x;
    result.shape.dim[0] = 1;
    return cv_graph_record(g, (cv_node){.op = &cv_argmax_op, .attributes = &lines, .in = {x}}, result);
}

/* y = x - log sum(exp x), so dx = dy - softmax(x) sum(dy), where softmax(x) = exp y. */
static void log_softmax_adjoint(cv_graph *g, const cv_node *node, cv_value dy)
{
    const unsigned class_axis = 1;
    cv_value softmax = cv_op_unary(g, CV_MAP_EXP, node->out[0]);
    cv_value spread = cv_op_mul(g, softmax, cv_op_sum(g, dy, class_axis));
    cv_graph_add_gradient(g, node->in[0], cv_op_sub(g, dy, spread));
}

const cv_op_def cv_log_softmax_op = {
    .name = "log_softmax",
    .primitive = CV_OP_LOG_SOFTMAX,
    .attribute_size = sizeof(cv_lines),
    .lay_out = cv_lay_out_channels_last,
    .adjoint = log_softmax_adjoint,
    .flops = cv_result_numbers,
};

const cv_op_def cv_argmax_op = {
    .name = "argmax",
    .primitive = CV_OP_ARGMAX,
    .attribute_size = sizeof(cv_lines),
    .lay_out = cv_lay_out_channels_last,
    .has_zero_gradient = cv_always,
};
