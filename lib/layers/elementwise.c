/* Layers that are one elementwise function, which is their variant. */
#include "layers/internal.h"

/* The layer's one argument, if it has one, is the function's constant. */
static cv_value unary_record(const cv_layer *layer, cv_value x)
{
    const cv_arg *args = layer->def->kind.args;
    return cv_op_unary_with(layer->g, (cv_map_function)layer->def->variant, x,
                            args ? cv_yaml_real(layer->args, args->name) : 0);
}

static cv_value identity_record(const cv_layer *layer, cv_value x)
{
    return x;
}

static cv_value sqrt_record(const cv_layer *layer, cv_value x)
{
    return cv_layer_expect_dtype(layer, x, CV_F32) ? cv_op_unary(layer->g, CV_MAP_SQRT, x) : x;
}

static cv_value gelu_record(const cv_layer *layer, cv_value x)
{
    return cv_op_unary(layer->g, cv_yaml_is(layer->args, "approximate", "tanh") ? CV_MAP_GELU_TANH : CV_MAP_GELU, x);
}

static const cv_arg leaky_relu_args[] = {
    {"negative_slope", CV_ARG_REAL, .fallback = "0.01", .help = "The slope below 0."},
    {0},
};
static const cv_arg elu_args[] = {
    {"alpha", CV_ARG_REAL, .fallback = "1", .help = "The depth that it tends to."},
    {0},
};
static const cv_arg gelu_args[] = {
    {"approximate", CV_ARG_WORD, .words = "none tanh", .fallback = "none", .help = "As in PyTorch."},
    {0},
};

const cv_layer_def cv_layer_identity = {{"identity", .help = "Its input."}, .record = identity_record};
const cv_layer_def cv_layer_abs = {
    {"abs", "mod", .help = "|z|, with a gradient of 0 at 0."}, .record = unary_record, .variant = CV_MAP_ABS};
const cv_layer_def cv_layer_abs2 = {{"abs2", .help = "|z|^2."}, .record = unary_record, .variant = CV_MAP_ABS2};
const cv_layer_def cv_layer_angle = {{"angle", .help = "arg z, from -pi to pi. It and its gradient are 0 at 0."},
                                     .record = unary_record,
                                     .variant = CV_MAP_ANGLE};
const cv_layer_def cv_layer_conj = {
    {"conj", .help = "The complex conjugate."}, .record = unary_record, .variant = CV_MAP_CONJ};
const cv_layer_def cv_layer_cardioid = {
    {"cardioid", .help = "(1 + cos arg z) z / 2."}, .record = unary_record, .variant = CV_MAP_CARDIOID};
const cv_layer_def cv_layer_relu = {
    {"relu", "crelu", .help = "max(x, 0) on each part."}, .record = unary_record, .variant = CV_MAP_RELU};
const cv_layer_def cv_layer_silu = {
    {"silu", "csilu", .help = "x sigmoid(x) on each part."}, .record = unary_record, .variant = CV_MAP_SILU};
const cv_layer_def cv_layer_sigmoid = {
    {"sigmoid", "csigmoid", .help = "1 / (1 + e^-x) on each part."}, .record = unary_record, .variant = CV_MAP_SIGMOID};
const cv_layer_def cv_layer_tanh = {
    {"tanh", "ctanh", .help = "tanh x on each part."}, .record = unary_record, .variant = CV_MAP_TANH};
const cv_layer_def cv_layer_leaky_relu = {
    {"leaky_relu", "cleaky_relu", .help = "x above 0, else negative_slope x, on each part.", .args = leaky_relu_args},
    .record = unary_record,
    .variant = CV_MAP_LEAKY_RELU};
const cv_layer_def cv_layer_elu = {{"elu", .help = "x above 0, else alpha (e^x - 1), on each part.", .args = elu_args},
                                   .record = unary_record,
                                   .variant = CV_MAP_ELU};
const cv_layer_def cv_layer_gelu = {
    {"gelu", "cgelu", .help = "x times the normal distribution function of x, on each part.", .args = gelu_args},
    .record = gelu_record};
const cv_layer_def cv_layer_sqrt = {{"sqrt", .help = "The square root of a real input, with a gradient of 0 at 0."},
                                    .record = sqrt_record};
