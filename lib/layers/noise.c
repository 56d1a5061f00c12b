/* White Gaussian noise at a given ratio of signal to noise. */
#include "layers/draws.h"

#include <math.h>

static const cv_arg noise_args[] = {
    {.name = "snr_db",
     .type = CV_ARG_REAL,
     .required = true,
     .help = "The sample's own mean power over that of the noise, in decibels."},
    CV_TARGET_ARG("If left out, it does not."),
    {0},
};

/* The noise is that of the layer's input, whichever value it is added to. */
static cv_value add_noise(const cv_layer *layer, cv_value value)
{
    if (!layer->training)
        return value;

    cv_graph *g = layer->g;
    cv_value x = layer->inputs[0];
    double noise_to_signal = pow(10, -cv_args_real(layer->args, "snr_db") / 10);

    /* The parts of a complex number share the power of the noise. */
    cv_value squares = cv_op_unary(g, CV_MAP_ABS2, x);
    cv_value power = cv_op_mean(g, squares, CV_ALL_AXES);
    cv_value variance = cv_op_times(g, power, noise_to_signal / cv_dtype_parts(x->dtype));
    cv_value deviation = cv_op_unary(g, CV_MAP_SQRT, variance);

    cv_draw draw = cv_layer_draw(layer, CV_DRAW_NORMAL, 0, 0);
    cv_value normals = cv_op_random(g, draw, x->dtype, x->shape, x);
    cv_value noise = cv_op_mul(g, normals, deviation);
    return cv_op_add(g, value, noise);
}

static cv_value noise_follow(const cv_layer *layer, cv_value other, bool is_target)
{
    cv_value x = layer->inputs[0];
    bool is_asked_for = is_target && cv_target_rule_of(layer->args) == CV_TARGET_FOLLOWS;
    bool is_like_x = other->dtype == x->dtype && cv_shape_equal(other->shape, x->shape);
    if (!is_asked_for || !is_like_x)
        return NULL;
    return add_noise(layer, other);
}

const cv_layer_def cv_layer_noise = {
    .kind.name = "noise",
    .kind.help = "In training, adds white Gaussian noise. It works in data.augment, and in the model as a channel.",
    .kind.args = noise_args,
    .record = add_noise,
    .follow = noise_follow,
    .example = "snr_db: 10",
};
