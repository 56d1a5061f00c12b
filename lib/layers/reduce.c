#include "layers/internal.h"

static const cv_arg reduce_args[] = {
    {"dims", CV_ARG_INT, .many = true, .help = "The axes to go over; all if left out."},
    {"keepdim", CV_ARG_BOOL, .fallback = "false", .help = "Keeps them, with length 1."},
    {0},
};

static cv_value reduce_record(const cv_layer *layer, cv_value x)
{
    unsigned axes;
    if (!cv_layer_get_axes(layer, x, &axes))
        return x;
    cv_shape shape = x->shape;
    for (int axis = shape.ndim - 1; axis >= 0; axis--)
        if (axes >> axis & 1)
            shape = cv_shape_without(shape, axis);
    x = layer->def->variant ? cv_op_mean(layer->g, x, axes) : cv_op_sum(layer->g, x, axes);
    return cv_yaml_int(layer->args, "keepdim") ? x : cv_op_reshape(layer->g, x, shape);
}

const cv_layer_def cv_layer_sum = {
    {"sum", .help = "The sum over some axes.", .args = reduce_args}, .record = reduce_record, .example = "dims: [-1]"};
const cv_layer_def cv_layer_mean = {{"mean", .help = "The mean over some axes.", .args = reduce_args},
                                    .record = reduce_record,
                                    .variant = true,
                                    .example = "dims: [1, 2]"};
