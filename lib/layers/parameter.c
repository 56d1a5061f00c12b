#include "layers/internal.h"

static const cv_arg parameter_args[] = {
    {"shape", CV_ARG_INT, CV_POSITIVE, .many = true, .required = true, .help = "The tensor's shape."},
    {"dtype", CV_ARG_WORD, .words = "real complex", .fallback = "complex", .help = "The tensor's type."},
    {0},
};

static cv_value parameter_record(const cv_layer *layer, cv_value x)
{
    cv_shape shape;
    if (!cv_layer_get_shape(layer, "shape", &shape)) return x;
    cv_dtype dtype = cv_node_is(layer->args, "dtype", "real") ? CV_F32 : CV_C64;
    return cv_op_for_each_sample(layer->g, cv_layer_add_weight(layer, "weight", dtype, shape, 1));
}

const cv_layer_def cv_layer_parameter = {
    {"parameter", .help = "A learned tensor, the same for every sample.", .args = parameter_args},
    .arity = CV_NO_INPUT,
    .record = parameter_record,
};
