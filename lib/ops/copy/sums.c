#include "ops/copy/sums.h"
#include "ir/ir.h"
#include "ops/copy/broadcast.h"
#include "ops/copy/view.h"

static cv_shape summed_shape(cv_shape shape, unsigned axes)
{
    for (int axis = 0; axis < shape.ndim; axis++)
        if (axes >> axis & 1)
            shape.dim[axis] = 1;
    return shape;
}

/* The attribute is the axes to sum. A partial result is row-major, and may lack those axes. */
static cv_value lay_out(cv_graph *g, const cv_node *node)
{
    const unsigned *axes = node->attributes;
    cv_value x = node->in[0];

    cv_type result = *node->out[0];
    result.channels_last = x->channels_last && result.scope != CV_PARTIAL;
    cv_type with_all_axes = result;
    with_all_axes.shape = summed_shape(x->shape, *axes);

    return cv_append_reduce(g, x, cv_view_repeating(x, &with_all_axes), result);
}

static const cv_op_def sum_op = {.name = "sum", .attribute_size = sizeof(unsigned), .lay_out = lay_out};

static cv_value record(cv_graph *g, cv_value x, unsigned axes, cv_type result)
{
    return cv_graph_record(g, (cv_node){.op = &sum_op, .attributes = &axes, .in = {x}}, result);
}

cv_value cv_op_sum(cv_graph *g, cv_value x, unsigned axes)
{
    cv_type result = *x;
    result.shape = summed_shape(x->shape, axes);
    return record(g, x, axes, result);
}

static cv_value sum_slice(cv_graph *g, cv_value x, unsigned axes, cv_dtype dtype, cv_shape shape)
{
    cv_type partial = {.dtype = dtype, .scope = CV_PARTIAL, .shape = shape};
    return record(g, cv_op_for_each_sample(g, x), axes, partial);
}

static cv_value sum_slice_by_channel(cv_graph *g, cv_value x, cv_dtype dtype)
{
    const unsigned all_but_channels = CV_ALL_AXES << 1;
    cv_shape channels = {.ndim = 1, .dim = {x->shape.dim[0]}};
    return sum_slice(g, x, all_but_channels, dtype, channels);
}

cv_value cv_op_batch_sum(cv_graph *g, cv_value x)
{
    return cv_op_sum_slices(g, sum_slice(g, x, 0, x->dtype, x->shape));
}

cv_value cv_op_total(cv_graph *g, cv_value x)
{
    return cv_op_sum_slices(g, sum_slice(g, x, CV_ALL_AXES, CV_F64, (cv_shape){0}));
}

cv_value cv_op_channel_totals(cv_graph *g, cv_value x)
{
    return cv_op_sum_slices(g, sum_slice_by_channel(g, x, CV_F64));
}

cv_value cv_op_channel_sums(cv_graph *g, cv_value x)
{
    return sum_slice_by_channel(g, x, x->dtype);
}
