#include "ops/attention/attention.h"
#include "ir/ir.h"
#include "ops/copy/broadcast.h"
#include "ops/list.h"

cv_value cv_op_attention(cv_graph *g, cv_value projected, int64_t heads, double scale)
{
    projected = cv_op_for_each_sample(g, projected);
    if (cv_graph_failed(g))
        return projected;

    const int64_t tokens = projected->shape.dim[0];
    const int64_t features = projected->shape.dim[1] / 3;
    cv_attention op = {.tokens = tokens, .heads = heads, .width = features / heads, .scale = (float)scale};

    cv_type results[] = {*projected, *projected};
    results[0].shape = (cv_shape){2, {tokens, features}};
    results[1].shape = (cv_shape){3, {heads, 2, tokens}};
    cv_node node = {.op = &cv_attention_op, .attributes = &op, .in = {projected}};
    return cv_graph_append_many(g, node, results, CV_COUNT(results))->out[0];
}

static void adjoint(cv_graph *g, const cv_node *node, cv_value dy)
{
    cv_value projected = node->in[0];
    cv_node backward = {
        .op = &cv_attention_grad_op,
        .attributes = node->attributes,
        .in = {projected, node->out[0], node->out[1], dy},
    };
    cv_graph_add_gradient(g, projected, cv_graph_append(g, backward, *projected));
}

/* Each pair of tokens has two products in each head, and a softmax's exponential and division. */
static double flops(const cv_node *node)
{
    const cv_attention *op = node->attributes;
    return (double)op->heads * (double)op->tokens * (double)op->tokens * (double)(4 * op->width + 2);
}

const cv_op_def cv_attention_op = {
    .name = "attention",
    .primitive = CV_OP_ATTENTION,
    .attribute_size = sizeof(cv_attention),
    .lay_out = cv_lay_out_row_major,
    .adjoint = adjoint,
    .flops = flops,
};

const cv_op_def cv_attention_grad_op = {
    .name = "attention_grad",
    .primitive = CV_OP_ATTENTION_GRAD,
    .attribute_size = sizeof(cv_attention),
};
