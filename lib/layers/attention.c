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

/* The first projection puts the queries, the keys and the values side by side in each token. */
enum { ROLE_COUNT = 3 };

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
    cv_value attended = cv_op_attention(g, projected, heads, scale);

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
