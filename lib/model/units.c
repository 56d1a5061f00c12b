#include "model/units.h"

/* `predict` has no target, and its spec has been checked in training. */
bool cv_units_check(const cv_builder *b)
{
    const cv_units *units = &b->units;
    cv_value target = b->sample.target.value;
    if (!units->normalized || !target || target == units->normalized)
        return true;

    return cv_yaml_refuse(units->args, b->err,
                          "a normalize with `restore` must be the last of data.target_transforms, or under `y: input` "
                          "of data.transforms");
}

static cv_value as_scalar_if_one(cv_graph *g, cv_value numbers)
{
    return cv_shape_count(numbers->shape) == 1 ? cv_op_reshape(g, numbers, (cv_shape){0}) : numbers;
}

/* As in a loss, the output may differ from the target in axes of length 1. In `predict`, it may be longer too. */
cv_value cv_units_restore(const cv_builder *b, cv_value value)
{
    const cv_units *units = &b->units;
    cv_graph *g = b->g;
    if (!units->normalized || !value)
        return value;

    bool is_like_target = cv_shape_equal(cv_shape_squeezed(value->shape), cv_shape_squeezed(units->shape));
    cv_value aligned = is_like_target ? cv_op_reshape(g, value, units->shape) : value;
    cv_value scaled = cv_op_mul(g, aligned, as_scalar_if_one(g, units->deviation));
    cv_value restored = cv_op_add(g, scaled, as_scalar_if_one(g, units->mean));
    return cv_op_reshape(g, restored, value->shape);
}
