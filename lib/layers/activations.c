/* Layers that are one elementwise function and take an argument. */
#include "layers/layer.h"

static const cv_arg leaky_relu_args[] = {
    {.name = "negative_slope", .type = CV_ARG_REAL, .fallback = "0.01", .help = "The slope below 0."},
    {0},
};

static cv_value leaky_relu_record(const cv_layer *layer, cv_value x)
{
    return cv_op_unary_with(layer->g, CV_MAP_LEAKY_RELU, x, cv_args_real(layer->args, "negative_slope"));
}

const cv_layer_def cv_layer_leaky_relu = {
    .kind.name = "leaky_relu",
    .kind.aliases = "cleaky_relu",
    .kind.help = "x above 0, else negative_slope x, on each part.",
    .kind.args = leaky_relu_args,
    .record = leaky_relu_record,
};

static const cv_arg elu_args[] = {
    {.name = "alpha", .type = CV_ARG_REAL, .fallback = "1", .help = "The depth that it tends to."},
    {0},
};

static cv_value elu_record(const cv_layer *layer, cv_value x)
{
    return cv_op_unary_with(layer->g, CV_MAP_ELU, x, cv_args_real(layer->args, "alpha"));
}

const cv_layer_def cv_layer_elu = {
    .kind.name = "elu",
    .kind.help = "x above 0, else alpha (e^x - 1), on each part.",
    .kind.args = elu_args,
    .record = elu_record,
};

static const cv_arg gelu_args[] = {
    {.name = "approximate", .type = CV_ARG_WORD, .words = "none tanh", .fallback = "none", .help = "As in PyTorch."},
    {0},
};

static cv_value gelu_record(const cv_layer *layer, cv_value x)
{
    if (cv_args_is(layer->args, "approximate", "tanh"))
        return cv_op_unary(layer->g, CV_MAP_GELU_TANH, x);
    return cv_op_unary(layer->g, CV_MAP_GELU, x);
}

const cv_layer_def cv_layer_gelu = {
    .kind.name = "gelu",
    .kind.aliases = "cgelu",
    .kind.help = "x times the normal distribution function of x, on each part.",
    .kind.args = gelu_args,
    .record = gelu_record,
};
