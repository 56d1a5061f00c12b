#include "layers/internal.h"

static const cv_arg dropout_args[] = {
    {"p", CV_ARG_REAL, CV_ZERO_TO_ONE, .fallback = "0.5", .help = "The chance of being dropped."},
    {0},
};

/* The variant is true for the layer that drops whole channels. */
static cv_value dropout_record(const cv_layer *layer, cv_value x)
{
    double p = cv_yaml_real(layer->args, "p");
    if (!layer->training || p == 0)
        return x;
    cv_shape mask = x->shape;
    for (int axis = 1; layer->def->variant && axis < mask.ndim; axis++)
        mask.dim[axis] = 1;
    cv_value kept = cv_op_random(layer->g, cv_layer_draw(layer, CV_DRAW_COIN, p, 0), CV_F32, mask, x);
    return cv_op_mul(layer->g, x, cv_op_times(layer->g, kept, p < 1 ? 1 / (1 - p) : 0));
}

const cv_layer_def cv_layer_dropout = {{"dropout",
                                        .help = "In training, each element becomes 0 with the chance p, both parts "
                                                "together, and the rest are divided by 1 - p.",
                                        .args = dropout_args},
                                       .record = dropout_record,
                                       .example = "p: 0.25"};
const cv_layer_def cv_layer_dropout2d = {
    {"dropout2d", "dropout1d dropout3d", .help = "Dropout of whole channels.", .args = dropout_args},
    .record = dropout_record,
    .variant = true,
    .example = "p: 0.25"};
