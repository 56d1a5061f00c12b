/* Self-attention. Re(q conj k) is the dot product of q and k as (re, im) pairs, and the shares are real, so between
 * the two projections a complex head is a real one of twice the width. */
#include "layers/checks.h"
#include "layers/tensors.h"

#include <inttypes.h>
#include <math.h>

static const cv_arg attention_args[] = {
    {.name = "num_heads", .type = CV_ARG_INT, .range = CV_POSITIVE, .required = true, .help = "It must divide F."},
    {.name = "embed_dim", .type = CV_ARG_INT, .range = CV_POSITIVE, .help = "Checked against F, if given."},
    CV_BIAS_ARG,
    CV_INIT_ARG,
    {0},
};

/* The first projection puts these side by side in each token. */
typedef enum { QUERIES, KEYS, VALUES, ROLE_COUNT } role;

static const int swap_first_two[] = {1, 0, 2};
static const int swap_last_two[] = {0, 2, 1};

/* From (tokens, floats) to one role's (heads, tokens, width). */
static cv_value split_heads(cv_graph *g, cv_value projected, role which, int64_t heads)
{
    int64_t tokens = projected->shape.dim[0];
    int64_t floats = projected->shape.dim[1] / ROLE_COUNT;

    cv_value part = cv_op_narrow(g, projected, 1, which * floats, floats);
    cv_value by_token = cv_op_reshape(g, part, (cv_shape){3, {tokens, heads, floats / heads}});
    return cv_op_permute(g, by_token, swap_first_two);
}

/* From (heads, tokens, width) to (tokens, heads width). */
static cv_value join_heads(cv_graph *g, cv_value by_head)
{
    int64_t heads = by_head->shape.dim[0];
    int64_t tokens = by_head->shape.dim[1];
    int64_t width = by_head->shape.dim[2];

    cv_value by_token = cv_op_permute(g, by_head, swap_first_two);
    return cv_op_reshape(g, by_token, (cv_shape){2, {tokens, heads * width}});
}

/* The op works along axis 0. */
static cv_value softmax_of_last_axis(cv_graph *g, cv_value scores)
{
    cv_value keys_first = cv_op_permute(g, scores, (int[]){2, 0, 1});
    cv_value logs = cv_op_log_softmax(g, keys_first);
    cv_value shares = cv_op_unary(g, CV_MAP_EXP, logs);
    return cv_op_permute(g, shares, (int[]){1, 2, 0});
}

/* softmax(scale Q K^T) V in each head, all real. */
static cv_value attend(cv_graph *g, cv_value projected, int64_t heads, double scale)
{
    cv_value queries = split_heads(g, projected, QUERIES, heads);
    queries = cv_op_times(g, queries, scale);

    cv_value keys = split_heads(g, projected, KEYS, heads);
    keys = cv_op_permute(g, keys, swap_last_two);

    cv_value scores = cv_op_matmul(g, queries, keys);
    cv_value shares = softmax_of_last_axis(g, scores);

    cv_value values = split_heads(g, projected, VALUES, heads);
    cv_value blended = cv_op_matmul(g, shares, values);
    return join_heads(g, blended);
}

static cv_value attention_record(const cv_layer *layer, cv_value x)
{
    cv_graph *g = layer->g;
    if (x->shape.ndim != 2)
        return cv_graph_refuse(g, "needs an input of shape (tokens, features), not %s; see flatten and permute",
                               cv_shape_text(x->shape).text);

    int64_t features = x->shape.dim[1];
    int64_t heads = cv_args_int(layer->args, "num_heads");
    if (!cv_layer_expect_size(layer, "embed_dim", features))
        return x;
    if (features % heads != 0)
        return cv_graph_refuse(g, "num_heads (%" PRId64 ") must divide the last axis of the input %s", heads,
                               cv_shape_text(x->shape).text);

    cv_value projected = cv_layer_project(layer, x, ROLE_COUNT * features, "in_proj_weight", "in_proj_bias");
    projected = cv_op_reinterpret(g, projected, CV_F32);
    if (cv_graph_failed(g))
        return x;

    double scale = sqrt((double)heads / (double)features); /* 1 / sqrt(d) */
    cv_value attended = attend(g, projected, heads, scale);

    attended = cv_op_reinterpret(g, attended, x->dtype);
    return cv_layer_project(layer, attended, features, "out_proj.weight", "out_proj.bias");
}

const cv_layer_def cv_layer_attention = {
    .kind.name = "attention",
    .kind.aliases = "multihead_attention",
    .kind.help = "On (T, F): softmax(Re(Q K^H) / sqrt(d)) V in each head of width d, between two projections. Tensors: "
                 "`in_proj_weight` (3F, F), `in_proj_bias`, `out_proj.weight`, `out_proj.bias`.",
    .kind.args = attention_args,
    .record = attention_record,
    .example = "num_heads: 2",
    .example_shape = {2, {5, 4}},
};
