/* Random changes to training samples. A draw is a function of the sample and the layer, so making it again for y
 * gives the same one. */
#include "layers/internal.h"

#include <math.h>

/* clang-format off */
#define TARGET_ARG(rule) {"target", CV_ARG_BOOL, .help = "Whether y gets the same draw. " rule}
/* clang-format on */
#define AXES_RULE \
    "If left out, it does if it has these axes, counted from the end, at the same lengths. So do named inputs."

static cv_value draw_one(const cv_layer *layer, cv_distribution distribution, double constant, int which)
{
    return cv_op_random(layer->g, cv_layer_draw(layer, distribution, constant, which),
                        distribution == CV_DRAW_PHASE ? CV_C64 : CV_F32, (cv_shape){0}, NULL);
}

static const cv_arg phase_args[] = {TARGET_ARG("If left out, it does if it is complex."), {0}};

static cv_value phase_record(const cv_layer *layer, cv_value z)
{
    return cv_layer_expect_dtype(layer, z, CV_C64) && layer->training
               ? cv_op_mul(layer->g, z, draw_one(layer, CV_DRAW_PHASE, 0, 0))
               : z;
}

static cv_value phase_follow(const cv_layer *layer, cv_value other, bool is_target)
{
    return is_target && other->dtype == CV_C64 ? phase_record(layer, other) : NULL;
}

static const cv_arg flip_args[] = {
    {"dims", CV_ARG_INT, .many = true, .fallback = "[-1]", .help = "The axes, each with a draw of its own."},
    {"p", CV_ARG_REAL, CV_ZERO_TO_ONE, .fallback = "0.5", .help = "The chance of a flip."},
    TARGET_ARG(AXES_RULE),
    {0},
};

static const cv_arg shift_args[] = {
    {"dims", CV_ARG_INT, .many = true, .fallback = "[-1]", .help = "The axes, each with a draw of its own."},
    {"max_shift", CV_ARG_INT, CV_NOT_NEGATIVE, .limit = 1 << 22,
     .help = "The farthest either way; any distance if left out."},
    TARGET_ARG(AXES_RULE),
    {0},
};

enum { FLIP, SHIFT };

static cv_value flip_axis(const cv_layer *layer, cv_value x, int axis, int which)
{
    cv_graph *g = layer->g;
    cv_value stays = draw_one(layer, CV_DRAW_COIN, cv_yaml_real(layer->args, "p"), which);
    cv_value flips = cv_op_plus(g, cv_op_times(g, stays, -1), 1), kept = cv_op_mul(g, x, stays);
    return cv_op_binary(g, CV_MAP_ADD, kept, cv_op_mul(g, cv_op_cycle(g, x, axis, x->shape.dim[axis], -1, -1), flips));
}

static cv_value shift_axis(const cv_layer *layer, cv_value x, int axis, int which)
{
    int64_t most = cv_yaml_int(layer->args, "max_shift"),
            choices = cv_yaml_get(layer->args, "max_shift") ? 2 * most + 1 : x->shape.dim[axis];
    return cv_op_shift(layer->g, x, axis,
                       cv_op_plus(layer->g, draw_one(layer, CV_DRAW_BELOW, (double)choices, which), (double)-most));
}

/* A flip that is asked for suits an axis of any length, as in super-resolution. */
static cv_value move_follow(const cv_layer *layer, cv_value other, bool is_target)
{
    cv_value x = layer->inputs[0];
    bool takes_any_length = is_target && layer->def->variant == FLIP && cv_yaml_int(layer->args, "target");
    unsigned axes;
    if (!cv_layer_get_axes(layer, x, &axes))
        return other;
    for (int axis = 0, own = other->shape.ndim - x->shape.ndim; axis < x->shape.ndim; axis++, own++) {
        if (!(axes >> axis & 1))
            continue;
        if (own < 0 || (other->shape.dim[own] != x->shape.dim[axis] && !takes_any_length)) {
            if (is_target)
                return NULL;
        } else if (layer->training) {
            other = (layer->def->variant == FLIP ? flip_axis : shift_axis)(layer, other, own, axis);
        }
    }
    return other;
}

static cv_value move_record(const cv_layer *layer, cv_value x)
{
    return move_follow(layer, x, false);
}

static const cv_arg noise_args[] = {
    {"snr_db", CV_ARG_REAL, .required = true,
     .help = "The sample's own mean power over that of the noise, in decibels."},
    TARGET_ARG("If left out, it does not."),
    {0},
};

static cv_value noise_for(const cv_layer *layer, cv_value x)
{
    cv_graph *g = layer->g;
    double share = pow(10, -cv_yaml_real(layer->args, "snr_db") / 10) / cv_dtype_parts(x->dtype);
    cv_value power = cv_op_mean(g, cv_op_unary(g, CV_MAP_ABS2, x), ~0u);
    cv_value deviation = cv_op_unary(g, CV_MAP_SQRT, cv_op_times(g, power, share));
    return cv_op_mul(g, cv_op_random(g, cv_layer_draw(layer, CV_DRAW_NORMAL, 0, 0), x->dtype, x->shape, x), deviation);
}

static cv_value noise_record(const cv_layer *layer, cv_value x)
{
    return layer->training ? cv_op_binary(layer->g, CV_MAP_ADD, x, noise_for(layer, x)) : x;
}

static cv_value noise_follow(const cv_layer *layer, cv_value other, bool is_target)
{
    cv_value x = layer->inputs[0];
    if (!is_target || !cv_yaml_int(layer->args, "target") || other->dtype != x->dtype ||
        !cv_shape_equal(other->shape, x->shape))
        return NULL;
    return layer->training ? cv_op_binary(layer->g, CV_MAP_ADD, other, noise_for(layer, x)) : other;
}

const cv_layer_def cv_layer_random_phase = {
    {"random_phase", .help = "For data.augment: turns each sample by one uniform angle.", .args = phase_args},
    .record = phase_record,
    .follow = phase_follow,
    .only_augments = true};
const cv_layer_def cv_layer_random_flip = {
    {"random_flip", .help = "For data.augment: reverses axes at random.", .args = flip_args},
    .record = move_record,
    .variant = FLIP,
    .follow = move_follow,
    .only_augments = true,
    .example = "dims: [-2, -1]"};
const cv_layer_def cv_layer_random_shift = {
    {"random_shift", .help = "For data.augment: rolls axes by random distances; what leaves one end enters the other.",
     .args = shift_args},
    .record = move_record,
    .variant = SHIFT,
    .follow = move_follow,
    .only_augments = true,
    .example = "max_shift: 2"};
const cv_layer_def cv_layer_noise = {
    {"noise",
     .help = "In training, adds white Gaussian noise. It works in data.augment, and in the model as a channel.",
     .args = noise_args},
    .record = noise_record,
    .follow = noise_follow,
    .example = "snr_db: 10"};
