#include "layers/internal.h"

static const cv_arg linear_args[] = {
    {"out_features", CV_ARG_INT, CV_POSITIVE, .required = true, .help = "Length of the output's last axis."},
    {"in_features", CV_ARG_INT, CV_POSITIVE, .help = "Checked against the input, if given."},
    CV_BIAS_ARG,
    CV_DTYPE_ARG,
    {0},
};

static cv_value linear_record(const cv_layer *layer, cv_value x)
{
    cv_graph *g = layer->g;
    if (x->shape.rank == 0) x = cv_op_reshape(g, x, (cv_shape){1, {1}});
    int64_t inputs = x->shape.dim[cv_max(x->shape.rank - 1, 0)], outputs = cv_node_int(layer->args, "out_features");
    if (!cv_layer_expect_size(layer, "in_features", inputs)) return x;
    x = cv_layer_cast(layer, x);
    cv_value y =
        cv_op_linear(g, x, cv_layer_add_weight(layer, "weight", x->dtype, (cv_shape){2, {outputs, inputs}}, inputs));
    if (!cv_node_int(layer->args, "bias")) return y;
    return cv_op_binary(g, CV_MAP_ADD, y,
                        cv_layer_add_weight(layer, "bias", x->dtype, (cv_shape){1, {outputs}}, inputs));
}

const cv_layer_def cv_layer_linear = {
    {"linear", .help = "x weight^T + bias on the last axis, with no conjugate.", .args = linear_args},
    .record = linear_record,
};
