/* Small questions about a value's axes, and sets of axes as bits. */
#ifndef CV_LAYERS_AXES_H
#define CV_LAYERS_AXES_H

#include "ops/copy/shapes.h"

#include <assert.h>

static inline unsigned cv_axis_bit(int axis)
{
    assert(axis >= 0 && axis < CV_MAX_AXES);
    return 1u << axis;
}

static inline bool cv_axes_include(unsigned axes, int axis)
{
    return (axes & cv_axis_bit(axis)) != 0;
}

/* 1 for a single number. */
static inline int64_t cv_last_axis_length(cv_value x)
{
    return x->shape.ndim > 0 ? x->shape.dim[x->shape.ndim - 1] : 1;
}

/* A single number becomes a vector of one, and anything else stays. */
static inline cv_value cv_at_least_1d(cv_graph *g, cv_value x)
{
    if (x->shape.ndim > 0)
        return x;
    return cv_op_reshape(g, x, (cv_shape){1, {1}});
}

#endif
