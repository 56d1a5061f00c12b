/* Layers that keep every element, and change the axes. */
#include "layers/arguments.h"

static const cv_arg flatten_args[] = {
    {.name = "start_dim", .type = CV_ARG_INT, .fallback = "0", .help = "The first axis to merge."},
    {0},
};

static cv_value flatten_record(const cv_layer *layer, cv_value x)
{
    if (x->shape.ndim == 0)
        return cv_op_reshape(layer->g, x, (cv_shape){1, {1}});

    int start;
    if (!cv_layer_get_axis(layer, cv_args_get(layer->args, "start_dim"), x, &start))
        return x;

    cv_shape shape = x->shape;
    shape.ndim = start + 1;
    for (int axis = start + 1; axis < x->shape.ndim; axis++)
        shape.dim[start] *= x->shape.dim[axis];
    return cv_op_reshape(layer->g, x, shape);
}

const cv_layer_def cv_layer_flatten = {
    .kind.name = "flatten",
    .kind.help = "Merges the axes from start_dim on.",
    .kind.args = flatten_args,
    .record = flatten_record,
    .example = "start_dim: 1",
};

enum { THE_REST = -1 };

static const cv_arg reshape_args[] = {
    {.name = "shape",
     .type = CV_ARG_INT,
     .many = true,
     .required = true,
     .help = "The new shape. One -1 stands for the rest."},
    {0},
};

static cv_value reshape_record(const cv_layer *layer, cv_value x)
{
    cv_shape shape;
    if (!cv_layer_get_shape(layer, "shape", &shape))
        return x;

    int open_axis = -1;
    for (int axis = 0; axis < shape.ndim; axis++) {
        if (shape.dim[axis] == THE_REST && open_axis < 0)
            open_axis = axis;
        else if (shape.dim[axis] < 1)
            return cv_graph_refuse(layer->g, "the shape %s must have sizes above 0, and at most one -1",
                                   cv_shape_text(shape).text);
    }

    /* If no length fits, the op refuses the shape as it was written. */
    if (open_axis >= 0) {
        int64_t elements = cv_shape_count(x->shape);
        int64_t in_other_axes = cv_shape_count(cv_shape_without(shape, open_axis));
        if (elements % in_other_axes == 0)
            shape.dim[open_axis] = elements / in_other_axes;
    }
    return cv_op_reshape(layer->g, x, shape);
}

const cv_layer_def cv_layer_reshape = {
    .kind.name = "reshape",
    .kind.help = "The same elements, in PyTorch's order, in another shape.",
    .kind.args = reshape_args,
    .record = reshape_record,
    .example = "shape: [-1, 6]",
};

static const cv_arg permute_args[] = {
    {.name = "dims",
     .type = CV_ARG_INT,
     .many = true,
     .required = true,
     .help = "The input's axes, in their new order."},
    {0},
};

static cv_value permute_record(const cv_layer *layer, cv_value x)
{
    const cv_yaml *dims = cv_args_get(layer->args, "dims");
    if (cv_yaml_length(dims) != x->shape.ndim)
        return cv_graph_refuse(layer->g,
                               "dims has %d entries, but the input %s has %d axes; the batch is not one of them",
                               cv_yaml_length(dims), cv_shape_text(x->shape).text, x->shape.ndim);

    /* This checks that each axis exists, and is named once. */
    unsigned axes;
    if (!cv_layer_get_axes(layer, x, &axes))
        return x;

    int order[CV_MAX_AXES];
    for (int i = 0; i < x->shape.ndim; i++)
        cv_layer_get_axis(layer, cv_yaml_item(dims, i), x, &order[i]);
    return cv_op_permute(layer->g, x, order);
}

const cv_layer_def cv_layer_permute = {
    .kind.name = "permute",
    .kind.help = "Reorders the axes.",
    .kind.args = permute_args,
    .record = permute_record,
    .example = "dims: [1, 0, 2]",
};
