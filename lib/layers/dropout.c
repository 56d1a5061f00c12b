/* Dropout, of elements or of whole channels. */
#include "layers/draws.h"

static const cv_arg dropout_args[] = {
    {.name = "p",
     .type = CV_ARG_REAL,
     .range = CV_ZERO_TO_ONE,
     .fallback = "0.5",
     .help = "The chance of being dropped."},
    {0},
};

/* The mask is real, and is broadcast against x. */
static cv_value drop(const cv_layer *layer, cv_value x, cv_shape mask_shape)
{
    double p = cv_args_real(layer->args, "p");
    if (!layer->training || p == 0)
        return x;

    cv_draw coin = cv_layer_draw(layer, CV_DRAW_COIN, p, 0);
    cv_value mask = cv_op_random(layer->g, coin, CV_F32, mask_shape, x);

    double gain = p < 1 ? 1 / (1 - p) : 0;
    cv_value scaled_mask = cv_op_times(layer->g, mask, gain);
    return cv_op_mul(layer->g, x, scaled_mask);
}

static cv_value dropout_record(const cv_layer *layer, cv_value x)
{
    return drop(layer, x, x->shape);
}

const cv_layer_def cv_layer_dropout = {
    .kind.name = "dropout",
    .kind.help = "In training, each element becomes 0 with the chance p, both parts together, and the rest are divided "
                 "by 1 - p.",
    .kind.args = dropout_args,
    .record = dropout_record,
    .example = "p: 0.25",
};

static cv_value channel_dropout_record(const cv_layer *layer, cv_value x)
{
    cv_shape per_channel = x->shape;
    for (int axis = 1; axis < per_channel.ndim; axis++)
        per_channel.dim[axis] = 1;
    return drop(layer, x, per_channel);
}

const cv_layer_def cv_layer_dropout2d = {
    .kind.name = "dropout2d",
    .kind.aliases = "dropout1d dropout3d",
    .kind.help = "Dropout of whole channels.",
    .kind.args = dropout_args,
    .record = channel_dropout_record,
    .example = "p: 0.25",
};
