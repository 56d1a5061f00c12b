#include "layers/internal.h"

static const cv_arg flatten_args[] = {
    {"start_dim", CV_ARG_INT, .fallback = "0", .help = "The first axis to merge."},
    {0},
};

static cv_value flatten_record(const cv_layer *layer, cv_value x)
{
    int start = 0;
    if (x->shape.ndim > 0 && !cv_layer_get_axis(layer, cv_yaml_get(layer->args, "start_dim"), x, &start))
        return x;
    cv_shape shape = x->shape;
    shape.ndim = start;
    shape.dim[start] = cv_shape_count(x->shape) / cv_shape_count(shape);
    shape.ndim++;
    return cv_op_reshape(layer->g, x, shape);
}

static const cv_arg reshape_args[] = {
    {"shape", CV_ARG_INT, .many = true, .required = true, .help = "The new shape. One -1 stands for the rest."},
    {0},
};

static cv_value reshape_record(const cv_layer *layer, cv_value x)
{
    cv_shape shape;
    if (!cv_layer_get_shape(layer, "shape", &shape))
        return x;
    int open = -1;
    for (int i = 0; i < shape.ndim; i++) {
        if (shape.dim[i] == -1 && open < 0)
            open = i;
        else if (shape.dim[i] < 1)
            return cv_graph_refuse(layer->g, "the shape %s must have sizes above 0, and at most one -1",
                                   cv_shape_text(shape).text);
    }
    int64_t count = cv_shape_count(x->shape), fixed = cv_shape_count(cv_shape_without(shape, open));
    if (open >= 0 && count % fixed == 0)
        shape.dim[open] = count / fixed;
    return cv_op_reshape(layer->g, x, shape);
}

static const cv_arg permute_args[] = {
    {"dims", CV_ARG_INT, .many = true, .required = true, .help = "The input's axes, in their new order."},
    {0},
};

static cv_value permute_record(const cv_layer *layer, cv_value x)
{
    const cv_yaml *dims = cv_yaml_get(layer->args, "dims");
    int order[CV_MAX_AXES];
    unsigned axes;
    if (cv_yaml_length(dims) != x->shape.ndim)
        return cv_graph_refuse(layer->g,
                               "dims has %d entries, but the input %s has %d axes; the batch is not one of them",
                               cv_yaml_length(dims), cv_shape_text(x->shape).text, x->shape.ndim);
    if (!cv_layer_get_axes(layer, x, &axes))
        return x;
    for (int i = 0; i < x->shape.ndim; i++)
        cv_layer_get_axis(layer, cv_yaml_item(dims, i), x, &order[i]);
    return cv_op_permute(layer->g, x, order);
}

const cv_layer_def cv_layer_flatten = {{"flatten", .help = "Merges the axes from start_dim on.", .args = flatten_args},
                                       .record = flatten_record,
                                       .example = "start_dim: 1"};
const cv_layer_def cv_layer_reshape = {
    {"reshape", .help = "The same elements, in PyTorch's order, in another shape.", .args = reshape_args},
    .record = reshape_record,
    .example = "shape: [-1, 6]"};
const cv_layer_def cv_layer_permute = {{"permute", .help = "Reorders the axes.", .args = permute_args},
                                       .record = permute_record,
                                       .example = "dims: [1, 0, 2]"};
