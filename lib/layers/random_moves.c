/* Augmentations that move the entries along some axes: flips and shifts. */
#include "layers/arguments.h"
#include "layers/axes.h"
#include "layers/draws.h"

/* clang-format off */
#define DIMS_ARG \
    {.name = "dims", .type = CV_ARG_INT, .many = true, .fallback = "[-1]", \
     .help = "The axes, each with a draw of its own."}
#define TARGET_ARG \
    CV_TARGET_ARG("If left out, it does if it has these axes, counted from the end, at the same lengths. So do named " \
                  "inputs. The classes of a one-hot y never count as such an axis.")
/* clang-format on */

/* One real number for each sample. */
static cv_value draw_number(const cv_layer *layer, cv_distribution distribution, double constant, int which)
{
    cv_draw draw = cv_layer_draw(layer, distribution, constant, which);
    return cv_op_random(layer->g, draw, CV_F32, (cv_shape){0}, NULL);
}

typedef struct {
    /* `which_draw` is the axis of the layer's input that `axis` stands for. */
    cv_value (*along_axis)(const cv_layer *layer, cv_value value, int axis, int which_draw);
    bool needs_every_axis; /* otherwise an axis that does not match is passed over */
    bool suits_any_length;
    int first_axis; /* of the value, that can move */
} move;

/* Moves the layer's input, or another value whose axes are matched with the input's from the end. NULL if that lacks
 * an axis which the move needs. */
static cv_value apply_move(const cv_layer *layer, cv_value value, move how)
{
    cv_value x = layer->inputs[0];
    unsigned axes;
    if (!cv_layer_get_axes(layer, x, &axes))
        return value;

    int further_axes = value->shape.ndim - x->shape.ndim;
    for (int axis = 0; axis < x->shape.ndim; axis++) {
        if (!cv_axes_include(axes, axis))
            continue;

        int own_axis = axis + further_axes;
        bool matches =
            own_axis >= how.first_axis && (how.suits_any_length || value->shape.dim[own_axis] == x->shape.dim[axis]);
        if (!matches && how.needs_every_axis)
            return NULL;
        if (matches && layer->training)
            value = how.along_axis(layer, value, own_axis, axis);
    }
    return value;
}

/* For y or a named input. */
static move following(const cv_layer *layer, bool is_target)
{
    bool keeps_classes = is_target && layer->target_is_one_hot && cv_target_rule_of(layer->args) == CV_TARGET_UNSAID;
    return (move){.needs_every_axis = is_target, .first_axis = keeps_classes ? 1 : 0};
}

/* Flips */

static const cv_arg flip_args[] = {
    DIMS_ARG,
    {.name = "p", .type = CV_ARG_REAL, .range = CV_ZERO_TO_ONE, .fallback = "0.5", .help = "The chance of a flip."},
    TARGET_ARG,
    {0},
};

/* stays x + (1 - stays) reversed(x), where `stays` is 0 or 1 */
static cv_value flip_axis(const cv_layer *layer, cv_value x, int axis, int which_draw)
{
    cv_graph *g = layer->g;
    cv_value stays = draw_number(layer, CV_DRAW_COIN, cv_args_real(layer->args, "p"), which_draw);
    cv_value flips = cv_op_plus(g, cv_op_times(g, stays, -1), 1);

    cv_value if_stays = cv_op_mul(g, x, stays);
    cv_value reversed = cv_op_cycle(g, x, axis, x->shape.dim[axis], -1, -1);
    cv_value if_flips = cv_op_mul(g, reversed, flips);
    return cv_op_add(g, if_stays, if_flips);
}

static cv_value flip_record(const cv_layer *layer, cv_value x)
{
    return apply_move(layer, x, (move){.along_axis = flip_axis});
}

/* A flip of y that is asked for suits an axis of any length, as in super-resolution. */
static cv_value flip_follow(const cv_layer *layer, cv_value other, bool is_target)
{
    move flip = following(layer, is_target);
    flip.along_axis = flip_axis;
    flip.suits_any_length = is_target && cv_target_rule_of(layer->args) == CV_TARGET_FOLLOWS;
    return apply_move(layer, other, flip);
}

const cv_layer_def cv_layer_random_flip = {
    .kind.name = "random_flip",
    .kind.help = "For data.augment: reverses axes at random.",
    .kind.args = flip_args,
    .record = flip_record,
    .follow = flip_follow,
    .only_augments = true,
    .example = "dims: [-2, -1]",
};

/* Shifts */

/* The amount is drawn as a float, which must hold it exactly. */
enum { MAX_SHIFT = 1 << 22 };

static const cv_arg shift_args[] = {
    DIMS_ARG,
    {.name = "max_shift",
     .type = CV_ARG_INT,
     .range = CV_NOT_NEGATIVE,
     .limit = MAX_SHIFT,
     .help = "The farthest either way; any distance if left out."},
    TARGET_ARG,
    {0},
};

static cv_value shift_axis(const cv_layer *layer, cv_value x, int axis, int which_draw)
{
    int64_t least = 0;
    int64_t most = x->shape.dim[axis] - 1;
    if (cv_args_get(layer->args, "max_shift")) {
        most = cv_args_int(layer->args, "max_shift");
        least = -most;
    }

    cv_value drawn = draw_number(layer, CV_DRAW_BELOW, (double)(most - least + 1), which_draw);
    cv_value amount = cv_op_plus(layer->g, drawn, (double)least);
    return cv_op_shift(layer->g, x, axis, amount);
}

static cv_value shift_record(const cv_layer *layer, cv_value x)
{
    return apply_move(layer, x, (move){.along_axis = shift_axis});
}

static cv_value shift_follow(const cv_layer *layer, cv_value other, bool is_target)
{
    move shift = following(layer, is_target);
    shift.along_axis = shift_axis;
    return apply_move(layer, other, shift);
}

const cv_layer_def cv_layer_random_shift = {
    .kind.name = "random_shift",
    .kind.help = "For data.augment: rolls axes by random distances; what leaves one end enters the other.",
    .kind.args = shift_args,
    .record = shift_record,
    .follow = shift_follow,
    .only_augments = true,
    .example = "max_shift: 2",
};
