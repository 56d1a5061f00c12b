#include "ops/copy/view.h"
#include "ir/ir.h"
#include "ops/list.h"

#include <assert.h>

/* The axis that is at this depth in memory, counted from the outermost. */
static int axis_at_depth(const cv_type *type, int depth)
{
    return type->channels_last ? (depth + 1) % type->shape.ndim : depth;
}

cv_view cv_view_through(const cv_type *dense, const int64_t *strides, int64_t offset)
{
    cv_view view = {.offset = offset};
    for (int depth = 0; depth < dense->shape.ndim; depth++) {
        int axis = axis_at_depth(dense, depth);
        int64_t size = dense->shape.dim[axis];
        if (size == 1)
            continue;

        /* Two axes are one if a move along the outer leads to just where the inner ends. */
        bool continues_last = view.ndim > 0 && view.stride[view.ndim - 1] == size * strides[axis];
        if (continues_last) {
            view.size[view.ndim - 1] *= size;
        } else {
            view.size[view.ndim] = size;
            view.ndim++;
        }
        view.stride[view.ndim - 1] = strides[axis];
    }

    if (view.ndim == 0)
        return (cv_view){.ndim = 1, .size = {1}, .stride = {1}, .offset = offset};
    return view;
}

cv_view cv_view_repeating(const cv_type *dense, const cv_type *small)
{
    int64_t own_strides[CV_MAX_AXES];
    cv_type_strides(small, own_strides);

    int64_t strides[CV_MAX_AXES] = {0};
    int missing_axes = dense->shape.ndim - small->shape.ndim;
    for (int axis = 0; axis < small->shape.ndim; axis++)
        if (small->shape.dim[axis] > 1)
            strides[missing_axes + axis] = own_strides[axis];

    return cv_view_through(dense, strides, 0);
}

static cv_value append(cv_graph *g, const cv_op_def *op, cv_value x, cv_view view, cv_type result)
{
    assert(g->is_laid_out);
    bool is_in_order = view.ndim == 1 && view.stride[0] == 1;
    bool is_whole = cv_shape_count(x->shape) == cv_shape_count(result.shape);
    if (is_in_order && is_whole && x->scope == result.scope && x->dtype == result.dtype)
        return cv_op_alias(g, x, result);

    return cv_graph_append(g, (cv_node){.op = op, .attributes = &view, .in = {x}}, result);
}

cv_value cv_append_copy(cv_graph *g, cv_value x, cv_view view, cv_type result)
{
    return append(g, &cv_copy_op, x, view, result);
}

cv_value cv_append_reduce(cv_graph *g, cv_value x, cv_view view, cv_type result)
{
    return append(g, &cv_reduce_op, x, view, result);
}

cv_value cv_conform(cv_graph *g, cv_value x, cv_type type)
{
    type.dtype = x->dtype;
    type.channels_last = type.channels_last && type.shape.ndim > 1;

    bool lies_alike = x->scope == type.scope && x->channels_last == type.channels_last;
    if (cv_graph_failed(g) || (lies_alike && cv_shape_equal(x->shape, type.shape)))
        return x;
    return cv_append_copy(g, x, cv_view_repeating(&type, x), type);
}

/* A shared value that served every sample gets the sum of their gradients. That is a partial sum, which
 * compile/differentiate.c then sums across slices. */
static void copy_adjoint(cv_graph *g, const cv_node *node, cv_value dy)
{
    const cv_view *view = node->attributes;
    cv_value x = node->in[0];

    cv_scope scope = x->scope == dy->scope ? x->scope : CV_PARTIAL;
    cv_graph_add_gradient(g, x, cv_append_reduce(g, dy, *view, cv_type_in_scope(x, scope)));
}

static void reduce_adjoint(cv_graph *g, const cv_node *node, cv_value dy)
{
    const cv_view *view = node->attributes;
    cv_value x = node->in[0];

    cv_graph_add_gradient(g, x, cv_append_copy(g, dy, *view, *x));
}

const cv_op_def cv_copy_op = {
    .name = "copy",
    .primitive = CV_OP_COPY,
    .attribute_size = sizeof(cv_view),
    .adjoint = copy_adjoint,
};

const cv_op_def cv_reduce_op = {
    .name = "reduce",
    .primitive = CV_OP_REDUCE,
    .attribute_size = sizeof(cv_view),
    .adjoint = reduce_adjoint,
};
