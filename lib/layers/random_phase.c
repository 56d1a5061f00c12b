/* An augmentation that turns each sample by one angle. */
#include "layers/checks.h"
#include "layers/draws.h"

static const cv_arg random_phase_args[] = {
    CV_TARGET_ARG("If left out, it does if it is complex."),
    {0},
};

static cv_value random_phase_record(const cv_layer *layer, cv_value z)
{
    if (!cv_layer_expect_dtype(layer, z, CV_C64))
        return z;
    if (!layer->training)
        return z;

    cv_draw draw = cv_layer_draw(layer, CV_DRAW_PHASE, 0, 0);
    cv_value phase = cv_op_random(layer->g, draw, CV_C64, (cv_shape){0}, NULL);
    return cv_op_mul(layer->g, z, phase);
}

static cv_value random_phase_follow(const cv_layer *layer, cv_value other, bool is_target)
{
    if (!is_target || other->dtype != CV_C64)
        return NULL;
    return random_phase_record(layer, other);
}

const cv_layer_def cv_layer_random_phase = {
    .kind.name = "random_phase",
    .kind.help = "For data.augment: turns each sample by one uniform angle.",
    .kind.args = random_phase_args,
    .record = random_phase_record,
    .follow = random_phase_follow,
    .only_augments = true,
};
