/* Matrix products, and attention. */
#include "ops/matmul/products.h"
#include "export/onnx/lowering.h"
#include "ops/attention/attention.h"

/* At least one of two complex factors stays complex, so that the product is. */
static cv_onnx_value multiply(cv_onnx_model *m, cv_onnx_value a, cv_onnx_value b)
{
    if (a.is_promoted)
        a = cv_onnx_demote(a);
    else
        b = cv_onnx_demote(b);
    return cv_onnx_product(m, "MatMul", a, b);
}

/* A logical gemm is always a linear layer's: x weight^T. */
static cv_onnx_value lower_gemm(cv_onnx_translation *t, const cv_node *node)
{
    cv_onnx_value x = cv_onnx_operand(t, node->in[0]);
    cv_onnx_value weight = cv_onnx_weight(t, node->in[1]);
    return multiply(t->model, x, cv_onnx_transpose(t->model, weight, (cv_onnx_list){2, {1, 0}}));
}

static cv_onnx_value lower_matmul(cv_onnx_translation *t, const cv_node *node)
{
    cv_onnx_value a = cv_onnx_operand(t, node->in[0]);
    cv_onnx_value b = cv_onnx_operand(t, node->in[1]);
    return multiply(t->model, a, b);
}

/* Each of the `count` positions has a matrix (k, n) of its own, which takes all the rows at once. */
static cv_onnx_value lower_mix(cv_onnx_translation *t, const cv_node *node)
{
    cv_onnx_model *m = t->model;
    const cv_gemm *gemm = node->attributes;
    const cv_onnx_list positions_first = {3, {2, 0, 1}};
    const cv_onnx_list positions_last = {3, {1, 2, 0}};

    cv_onnx_value x = cv_onnx_reshape(m, cv_onnx_operand(t, node->in[0]), (cv_shape){2, {gemm->k, gemm->count}});
    x = cv_onnx_transpose(m, x, positions_first);

    cv_onnx_value weight = cv_onnx_operand(t, node->in[1]);
    weight = cv_onnx_regroup(m, weight, (cv_onnx_list){3, {gemm->k, gemm->n, gemm->count}});
    weight = cv_onnx_transpose(m, weight, positions_first);

    cv_onnx_value y = cv_onnx_transpose(m, multiply(m, x, weight), positions_last);
    return cv_onnx_reshape(m, y, node->out[0]->shape);
}

static cv_onnx_value lower_transform(cv_onnx_translation *t, const cv_node *node)
{
    const int *axis = node->attributes;
    cv_shape result = node->out[0]->shape;
    cv_onnx_lines lines = cv_onnx_lines_along(node->in[0]->shape, *axis);

    cv_onnx_value x = cv_onnx_operand(t, node->in[0]);
    cv_onnx_value matrix = cv_onnx_weight(t, node->in[1]);
    cv_onnx_value y = cv_onnx_transform(t->model, x, lines, matrix, result.dim[*axis]);
    return cv_onnx_reshape(t->model, y, result);
}

/* Attention */

typedef enum { QUERIES, KEYS, VALUES } role;

/* The queries and the values are (rows, heads, tokens, width), and the keys are (rows, heads, width, tokens). */
static cv_onnx_value heads_of(cv_onnx_model *m, const cv_attention *op, cv_onnx_value projected, role which)
{
    const int64_t features = op->heads * op->width;
    cv_onnx_value x = cv_onnx_slice(m, projected, 2, which * features, (which + 1) * features, 1);
    x = cv_onnx_reshape(m, x, (cv_shape){3, {op->tokens, op->heads, op->width}});

    if (which == KEYS)
        return cv_onnx_transpose(m, x, (cv_onnx_list){4, {0, 2, 3, 1}});
    return cv_onnx_transpose(m, x, (cv_onnx_list){4, {0, 2, 1, 3}});
}

static cv_onnx_value lower_attention(cv_onnx_translation *t, const cv_node *node)
{
    cv_onnx_model *m = t->model;
    const cv_attention *op = node->attributes;
    cv_onnx_value projected = cv_onnx_operand(t, node->in[0]);
    cv_onnx_value queries = heads_of(m, op, projected, QUERIES);
    cv_onnx_value keys = heads_of(m, op, projected, KEYS);
    cv_onnx_value values = heads_of(m, op, projected, VALUES);

    cv_onnx_value scores = multiply(m, cv_onnx_times(m, queries, op->scale), keys);
    cv_onnx_value shares =
        cv_onnx_on_parts(m, scores, (cv_onnx_node){"Softmax", .attributes = {{"axis", .integer = 3}}});
    cv_onnx_value attended = multiply(m, shares, values);

    attended = cv_onnx_transpose(m, attended, (cv_onnx_list){4, {0, 2, 1, 3}});
    return cv_onnx_reshape(m, attended, node->out[0]->shape);
}

const cv_onnx_lowering cv_onnx_product_lowerings[] = {
    {"gemm", lower_gemm},           {"matmul", lower_matmul},       {"mix", lower_mix},
    {"transform", lower_transform}, {"attention", lower_attention}, {0},
};
