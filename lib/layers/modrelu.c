#include "layers/internal.h"

static const cv_arg modrelu_args[] = {
    {"per_channel", CV_ARG_BOOL, .fallback = "false", .help = "One b for each channel, in place of one in all."},
    {0},
};

static cv_value modrelu_record(const cv_layer *layer, cv_value z)
{
    cv_graph *g = layer->g;
    bool per_channel = cv_yaml_int(layer->args, "per_channel");
    if (per_channel && z->shape.ndim == 0)
        return cv_graph_refuse(g, "per_channel needs an input with a channel axis");
    cv_shape shape = per_channel ? (cv_shape){1, {z->shape.dim[0]}} : (cv_shape){0};
    cv_value b = cv_layer_add_tensor(layer, (cv_tensor){"b", CV_F32, shape, .is_parameter = true});
    if (per_channel)
        b = cv_op_per_channel(g, b, z->shape.ndim);
    cv_value radius = cv_op_unary(g, CV_MAP_RELU, cv_op_binary(g, CV_MAP_ADD, cv_op_unary(g, CV_MAP_ABS, z), b));
    return cv_op_binary(g, CV_MAP_SCALE, cv_op_unary(g, CV_MAP_SIGN, z), radius);
}

const cv_layer_def cv_layer_modrelu = {
    {"modrelu", .help = "max(|z| + b, 0) z / |z|, and 0 at 0. Tensors: `b`, which starts at 0.", .args = modrelu_args},
    .record = modrelu_record,
    .example = "per_channel: true"};
