/* Self-attention. Re(q conj k) is the dot product of q and k as (re, im) pairs, and the shares are real, so between
 * the two projections a complex head is a real one of twice the width. */
#include "layers/internal.h"

#include <math.h>

static const cv_arg attention_args[] = {
    {"num_heads", CV_ARG_INT, CV_POSITIVE, .required = true, .help = "It must divide F."},
    {"embed_dim", CV_ARG_INT, CV_POSITIVE, .help = "Checked against F, if given."},
    CV_BIAS_ARG,
    CV_INIT_ARG,
    {0},
};

/* (heads, tokens, width), from the three that lie side by side in each token. */
static cv_value heads_of(cv_graph *g, cv_value projected, int which, int64_t heads)
{
    int64_t tokens = projected->shape.dim[0], floats = projected->shape.dim[1] / 3;
    cv_value part = cv_op_reshape(g, cv_op_narrow(g, projected, 1, which * floats, floats),
                                  (cv_shape){3, {tokens, heads, floats / heads}});
    return cv_op_permute(g, part, (int[]){1, 0, 2});
}

static cv_value softmax_of_last_axis(cv_graph *g, cv_value x)
{
    cv_value logs = cv_op_log_softmax(g, cv_op_permute(g, x, (int[]){2, 0, 1}));
    return cv_op_permute(g, cv_op_unary(g, CV_MAP_EXP, logs), (int[]){1, 2, 0});
}

static cv_value attention_record(const cv_layer *layer, cv_value x)
{
    cv_graph *g = layer->g;
    if (x->shape.ndim != 2)
        return cv_graph_refuse(g, "needs an input of shape (tokens, features), not %s; see flatten and permute",
                               cv_shape_text(x->shape).text);
    int64_t tokens = x->shape.dim[0], features = x->shape.dim[1], heads = cv_yaml_int(layer->args, "num_heads");
    if (!cv_layer_expect_size(layer, "embed_dim", features))
        return x;
    if (features % heads)
        return cv_graph_refuse(g, "num_heads (%" PRId64 ") must divide the last axis of the input %s", heads,
                               cv_shape_text(x->shape).text);
    cv_value projected =
        cv_op_reinterpret(g, cv_layer_project(layer, x, 3 * features, "in_proj_weight", "in_proj_bias"), CV_F32);
    if (cv_graph_failed(g))
        return x;
    cv_value queries = cv_op_times(g, heads_of(g, projected, 0, heads), sqrt((double)heads / (double)features));
    cv_value keys = cv_op_permute(g, heads_of(g, projected, 1, heads), (int[]){0, 2, 1});
    cv_value shares = softmax_of_last_axis(g, cv_op_matmul(g, queries, keys));
    cv_value blended = cv_op_permute(g, cv_op_matmul(g, shares, heads_of(g, projected, 2, heads)), (int[]){1, 0, 2});
    blended = cv_op_reshape(g, blended, (cv_shape){2, {tokens, features * cv_dtype_parts(x->dtype)}});
    return cv_layer_project(layer, cv_op_reinterpret(g, blended, x->dtype), features, "out_proj.weight",
                            "out_proj.bias");
}

const cv_layer_def cv_layer_attention = {
    {"attention", "multihead_attention",
     .help = "On (T, F): softmax(Re(Q K^H) / sqrt(d)) V in each head of width d, between two projections. Tensors: "
             "`in_proj_weight` (3F, F), `in_proj_bias`, `out_proj.weight`, `out_proj.bias`.",
     .args = attention_args},
    .record = attention_record,
    .example = "num_heads: 2",
    .example_shape = {2, {5, 4}}};
