#include "layers/internal.h"

static const cv_arg linear_args[] = {
    {"out_features", CV_ARG_INT, CV_POSITIVE, .required = true, .help = "Length of the output's last axis."},
    {"in_features", CV_ARG_INT, CV_POSITIVE, .help = "Checked against the input, if given."},
    CV_BIAS_ARG,
    CV_DTYPE_ARG,
    CV_INIT_ARG,
    {0},
};

static cv_value linear_record(const cv_layer *layer, cv_value x)
{
    if (x->shape.ndim == 0)
        x = cv_op_reshape(layer->g, x, (cv_shape){1, {1}});
    if (!cv_layer_expect_size(layer, "in_features", x->shape.dim[cv_max(x->shape.ndim - 1, 0)]))
        return x;
    return cv_layer_project(layer, cv_layer_cast(layer, x), cv_yaml_int(layer->args, "out_features"), "weight", "bias");
}

const cv_layer_def cv_layer_linear = {
    {"linear", .help = "x weight^T + bias on the last axis, with no conjugate. Tensors: `weight` (out, in), `bias`.",
     .args = linear_args},
    .record = linear_record,
    .example = "out_features: 7"};
