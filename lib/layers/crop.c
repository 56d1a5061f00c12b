/* Layers that cut axes short, or lengthen them with zeros. */
#include "layers/internal.h"

static const cv_arg narrow_args[] = {
    {"dim", CV_ARG_INT, .required = true, .help = "The axis."},
    {"start", CV_ARG_INT, .required = true, .help = "The first entry; negative counts from the end."},
    {"length", CV_ARG_INT, CV_POSITIVE, .required = true, .help = "How many entries."},
    {0},
};

static cv_value narrow_record(const cv_layer *layer, cv_value x)
{
    int axis;
    if (!cv_layer_get_axis(layer, cv_yaml_get(layer->args, "dim"), x, &axis))
        return x;
    int64_t given = cv_yaml_int(layer->args, "start"), length = cv_yaml_int(layer->args, "length"),
            start = given + (given < 0 ? x->shape.dim[axis] : 0);
    if (start >= 0 && start + length <= x->shape.dim[axis])
        return cv_op_narrow(layer->g, x, axis, start, length);
    return cv_graph_refuse(layer->g, "%" PRId64 " entries from %" PRId64 " do not fit axis %d of the input %s", length,
                           given, axis, cv_shape_text(x->shape).text);
}

static const cv_arg pad_args[] = {
    {"padding", CV_ARG_INT, .many = true, .required = true,
     .help = "Before and after the last axis, then the one in front of it, and so on. One number serves all but axis "
             "0. A negative one cuts."},
    {0},
};

static int spatial_axes(cv_value x)
{
    return (int)cv_max(1, x->shape.ndim - 1);
}

static cv_value pad_record(const cv_layer *layer, cv_value x)
{
    const cv_yaml *padding = cv_yaml_get(layer->args, "padding");
    int count = cv_yaml_length(padding), axes = count == 1 ? spatial_axes(x) : count / 2;
    if ((count != 1 && count % 2) || axes > x->shape.ndim)
        return cv_graph_refuse(layer->g,
                               "padding needs two numbers for each of the last axes of the input %s, but has %d",
                               cv_shape_text(x->shape).text, count);
    for (int i = 0, axis = x->shape.ndim - 1; i < axes; i++, axis--) {
        int64_t before = cv_yaml_item(padding, 2 * i % count)->integer,
                after = cv_yaml_item(padding, (2 * i + 1) % count)->integer;
        int64_t left = x->shape.dim[axis] + cv_min(before, 0) + cv_min(after, 0);
        if (left < 1)
            return cv_graph_refuse(layer->g, "this padding leaves nothing of the input %s",
                                   cv_shape_text(layer->inputs[0]->shape).text);
        x = cv_op_pad(layer->g, cv_op_narrow(layer->g, x, axis, cv_max(-before, 0), left), axis, cv_max(before, 0),
                      cv_max(after, 0));
    }
    return x;
}

static const cv_arg crop_args[] = {
    {"size", CV_ARG_INT, CV_POSITIVE, .many = true, .required = true,
     .help = "A list for the last axes, or one number for all but axis 0."},
    {0},
};

static cv_value crop_record(const cv_layer *layer, cv_value x)
{
    const cv_yaml *size = cv_yaml_get(layer->args, "size");
    int axes = size->kind == CV_LIST ? size->count : spatial_axes(x);
    for (int i = 0, axis = x->shape.ndim - axes; i < axes; i++, axis++) {
        int64_t length = cv_yaml_item(size, size->kind == CV_LIST ? i : 0)->integer;
        if (axis < 0 || length > x->shape.dim[axis])
            return cv_graph_refuse(layer->g, "size does not fit within the input %s",
                                   cv_shape_text(layer->inputs[0]->shape).text);
        x = cv_op_narrow(layer->g, x, axis, (x->shape.dim[axis] - length) / 2, length);
    }
    return x;
}

const cv_layer_def cv_layer_narrow = {{"narrow", .help = "A stretch of one axis.", .args = narrow_args},
                                      .record = narrow_record,
                                      .example = "dim: -1, start: 1, length: 3"};
const cv_layer_def cv_layer_pad = {{"pad", .help = "Adds zeros, as torch.nn.functional.pad.", .args = pad_args},
                                   .record = pad_record,
                                   .example = "padding: [1, 2, 0, 3]"};
const cv_layer_def cv_layer_center_crop = {
    {"center_crop", .help = "The stretch of each axis that starts at floor((n - size) / 2).", .args = crop_args},
    .record = crop_record,
    .example = "size: [2, 2]"};
