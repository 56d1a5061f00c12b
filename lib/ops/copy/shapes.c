#include "ops/copy/shapes.h"
#include "ir/ir.h"
#include "ops/copy/broadcast.h"
#include "ops/copy/view.h"

#include <inttypes.h>

/* Reshaping */

static cv_value lay_out_reshape(cv_graph *g, const cv_node *node)
{
    return cv_op_alias(g, cv_op_row_major(g, node->in[0]), *node->out[0]);
}

static const cv_op_def reshape_op = {.name = "reshape", .lay_out = lay_out_reshape};

cv_value cv_op_reshape(cv_graph *g, cv_value x, cv_shape shape)
{
    if (cv_shape_equal(x->shape, shape))
        return x;
    if (cv_shape_count(shape) != cv_shape_count(x->shape))
        return cv_graph_refuse(g, "cannot reshape %s, with %" PRId64 " elements, to %s", cv_shape_text(x->shape).text,
                               cv_shape_count(x->shape), cv_shape_text(shape).text);

    cv_type result = *x;
    result.shape = shape;
    return cv_graph_record(g, (cv_node){.op = &reshape_op, .in = {x}}, result);
}

cv_value cv_op_per_channel(cv_graph *g, cv_value vector, int ndim)
{
    cv_shape shape = {.ndim = ndim, .dim = {vector->shape.dim[0]}};
    for (int axis = 1; axis < ndim; axis++)
        shape.dim[axis] = 1;
    return cv_op_reshape(g, vector, shape);
}

cv_value cv_op_reinterpret(cv_graph *g, cv_value x, cv_dtype dtype)
{
    if (cv_graph_failed(g) || x->dtype == dtype)
        return x;

    cv_type result = *x;
    int last = x->shape.ndim - 1;
    result.dtype = dtype;
    result.shape.dim[last] = x->shape.dim[last] * cv_dtype_parts(x->dtype) / cv_dtype_parts(dtype);
    return cv_graph_record(g, (cv_node){.op = &reshape_op, .in = {x}}, result);
}

/* Permuting */

/* The lower the cheaper: 0 if the elements are in order, 1 if whole lines are, and otherwise 2. */
static int copying_cost(const cv_view *view)
{
    if (view->ndim == 1)
        return 0;
    return view->stride[view->ndim - 1] == 1 ? 1 : 2;
}

/* The result takes whichever layout is cheaper to get. */
static cv_value lay_out_permute(cv_graph *g, const cv_node *node)
{
    const cv_permutation *attributes = node->attributes;
    cv_value x = node->in[0];

    int64_t own_strides[CV_MAX_AXES];
    int64_t strides[CV_MAX_AXES] = {0};
    cv_type_strides(x, own_strides);
    for (int axis = 0; axis < x->shape.ndim; axis++)
        strides[axis] = own_strides[attributes->order[axis]];

    cv_type row_major = *node->out[0];
    cv_type channels_last = row_major;
    channels_last.channels_last = true;
    cv_view to_row_major = cv_view_through(&row_major, strides, 0);
    cv_view to_channels_last = cv_view_through(&channels_last, strides, 0);

    if (copying_cost(&to_channels_last) < copying_cost(&to_row_major))
        return cv_append_copy(g, x, to_channels_last, channels_last);
    return cv_append_copy(g, x, to_row_major, row_major);
}

static const cv_op_def permute_op = {
    .name = "permute",
    .attribute_size = sizeof(cv_permutation),
    .lay_out = lay_out_permute,
};

cv_value cv_op_permute(cv_graph *g, cv_value x, const int *order)
{
    if (cv_graph_failed(g))
        return x;

    cv_permutation attributes = {0};
    cv_type result = *x;
    for (int axis = 0; axis < x->shape.ndim; axis++) {
        attributes.order[axis] = order[axis];
        result.shape.dim[axis] = x->shape.dim[order[axis]];
    }
    return cv_graph_record(g, (cv_node){.op = &permute_op, .attributes = &attributes, .in = {x}}, result);
}

cv_value cv_op_move_axis(cv_graph *g, cv_value x, int from, int to)
{
    if (from == to)
        return x;

    int order[CV_MAX_AXES] = {0};
    for (int place = 0; place < x->shape.ndim; place++) {
        int among_others = place - (place > to);
        order[place] = among_others + (among_others >= from);
    }
    order[to] = from;
    return cv_op_permute(g, x, order);
}

/* Narrowing and padding. Either way, the smaller value is a stretch of the larger along one axis. */

static cv_view view_of_stretch(const cv_type *whole, const cv_type *part, const cv_axis_stretch *where)
{
    int64_t strides[CV_MAX_AXES] = {0};
    cv_type_strides(whole, strides);

    int64_t offset = where->start * strides[where->axis];
    strides[where->axis] *= where->step;
    return cv_view_through(part, strides, offset);
}

static cv_value lay_out_narrow(cv_graph *g, const cv_node *node)
{
    cv_value whole = node->in[0];
    cv_type part = *node->out[0];
    part.channels_last = whole->channels_last;

    return cv_append_copy(g, whole, view_of_stretch(whole, &part, node->attributes), part);
}

static cv_value lay_out_pad(cv_graph *g, const cv_node *node)
{
    cv_value part = node->in[0];
    cv_type whole = *node->out[0];
    whole.channels_last = part->channels_last;

    return cv_append_reduce(g, part, view_of_stretch(&whole, part, node->attributes), whole);
}

static const cv_op_def narrow_op = {
    .name = "narrow",
    .attribute_size = sizeof(cv_axis_stretch),
    .lay_out = lay_out_narrow,
};

static const cv_op_def pad_op = {.name = "pad", .attribute_size = sizeof(cv_axis_stretch), .lay_out = lay_out_pad};

cv_value cv_op_narrow(cv_graph *g, cv_value x, int axis, int64_t start, int64_t length)
{
    return cv_op_slice(g, x, axis, start, length, 1);
}

cv_value cv_op_slice(cv_graph *g, cv_value x, int axis, int64_t start, int64_t length, int64_t step)
{
    cv_axis_stretch where = {.axis = axis, .start = start, .step = step};
    cv_type result = *x;
    result.shape.dim[axis] = length;
    return cv_graph_record(g, (cv_node){.op = &narrow_op, .attributes = &where, .in = {x}}, result);
}

cv_value cv_op_pad(cv_graph *g, cv_value x, int axis, int64_t before, int64_t after)
{
    cv_axis_stretch where = {.axis = axis, .start = before, .step = 1};
    cv_type result = *x;
    result.shape.dim[axis] += before + after;
    return cv_graph_record(g, (cv_node){.op = &pad_op, .attributes = &where, .in = {x}}, result);
}
