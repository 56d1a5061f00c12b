/* White Gaussian noise at a given ratio of signal to noise. */
#include "layers/arguments.h"
#include "layers/draws.h"
#include "math/elementary.h"

#include <math.h>

static const cv_arg noise_args[] = {
    {.name = "snr_db",
     .type = CV_ARG_REAL,
     .many = true,
     .required = true,
     .help = "The sample's own mean power over that of the noise, in decibels. With [low, high], each sample draws "
             "its own, uniformly."},
    {.name = "always", .type = CV_ARG_BOOL, .implied = "false", .help = "Whether it acts in evaluation too."},
    CV_TARGET_ARG("If left out, it does not."),
    {0},
};

enum { DRAW_OF_NOISE, DRAW_OF_RATIO };

/* In decibels. A single number is both. */
typedef struct {
    double low, high;
} ratios;

static bool read_ratios(const cv_layer *layer, ratios *snr)
{
    const cv_yaml *given = cv_args_get(layer->args, "snr_db");
    int count = cv_yaml_length(given);
    if (count == 1 || count == 2) {
        *snr = (ratios){.low = cv_yaml_item(given, 0)->real, .high = cv_yaml_item(given, count - 1)->real};
        if (snr->low <= snr->high)
            return true;
    }

    cv_graph_refuse(layer->g, "snr_db must be one number, or [low, high] in that order");
    return false;
}

/* Of each part of the noise: those of a complex number share its power. */
static cv_value noise_variance(const cv_layer *layer, cv_value x, ratios snr)
{
    cv_graph *g = layer->g;
    cv_value squares = cv_op_unary(g, CV_MAP_ABS2, x);
    cv_value power = cv_op_mean(g, squares, CV_ALL_AXES);
    cv_value at_low = cv_op_times(g, power, cv_double_power(10, -snr.low / 10) / cv_dtype_parts(x->dtype));
    if (snr.low == snr.high)
        return at_low;

    /* u (high - low) decibels less is a factor of 10^(-u (high - low) / 10). */
    cv_value u = cv_layer_draw_uniform(layer, (cv_shape){0}, DRAW_OF_RATIO);
    cv_value factor = cv_op_exp(g, cv_op_times(g, u, -cv_double_log(10) * (snr.high - snr.low) / 10));
    return cv_op_mul(g, at_low, factor);
}

/* The noise is that of the layer's input, whichever value it is added to. */
static cv_value add_noise(const cv_layer *layer, cv_value value)
{
    cv_graph *g = layer->g;
    ratios snr;
    if (!read_ratios(layer, &snr))
        return value;

    if (layer->is_transform && !cv_args_get(layer->args, "always"))
        cv_graph_warn(g, "acts only in training, unlike the other transforms; write `always: true` to have noise in "
                         "evaluation too, or `always: false` to keep this");
    if (!layer->training && !cv_layer_is_set(layer, "always"))
        return value;

    cv_value x = layer->inputs[0];
    cv_value deviation = cv_op_sqrt(g, noise_variance(layer, x, snr));

    cv_draw draw = cv_layer_draw(layer, CV_DRAW_NORMAL, 0, DRAW_OF_NOISE);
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
    .kind.help =
        "Adds white Gaussian noise, in training or `always`. It works in data.augment and data.transforms, and "
        "in the model as a channel.",
    .kind.args = noise_args,
    .record = add_noise,
    .follow = noise_follow,
    .example = "snr_db: 10",
};
