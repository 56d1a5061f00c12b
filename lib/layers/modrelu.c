/* Thresholds the modulus, and keeps the phase. */
#include "layers/tensors.h"

static const cv_arg modrelu_args[] = {
    {.name = "per_channel",
     .type = CV_ARG_BOOL,
     .fallback = "false",
     .help = "One b for each channel, in place of one in all."},
    {0},
};

/* Shaped to broadcast against z. */
static cv_value add_offset(const cv_layer *layer, cv_value z)
{
    cv_tensor b = {.name = "b", .dtype = CV_F32, .init = CV_INIT_CONSTANT, .is_parameter = true};
    if (!cv_args_bool(layer->args, "per_channel"))
        return cv_layer_add_tensor(layer, b);

    if (z->shape.ndim == 0)
        return cv_graph_refuse(layer->g, "per_channel needs an input with a channel axis");

    b.shape = (cv_shape){1, {z->shape.dim[0]}};
    cv_value offsets = cv_layer_add_tensor(layer, b);
    return cv_op_per_channel(layer->g, offsets, z->shape.ndim);
}

static cv_value modrelu_record(const cv_layer *layer, cv_value z)
{
    cv_graph *g = layer->g;
    cv_value b = add_offset(layer, z);

    cv_value modulus = cv_op_unary(g, CV_MAP_ABS, z);
    cv_value shifted = cv_op_add(g, modulus, b);
    cv_value thresholded = cv_op_unary(g, CV_MAP_RELU, shifted);

    cv_value phase = cv_op_unary(g, CV_MAP_SIGN, z);
    return cv_op_mul(g, phase, thresholded);
}

const cv_layer_def cv_layer_modrelu = {
    .kind.name = "modrelu",
    .kind.help = "max(|z| + b, 0) z / |z|, and 0 at 0. Tensors: `b`, which starts at 0.",
    .kind.args = modrelu_args,
    .record = modrelu_record,
    .example = "per_channel: true",
};
