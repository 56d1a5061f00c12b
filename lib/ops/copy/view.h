/* The two primitives behind all that only moves or sums elements. Each is the other's adjoint.
 *
 *   copy     out[i] = x[view(i)]; a shared x serves every sample
 *   reduce   out = 0, and then out[view(i)] += x[i], summed in double; a partial result sums the samples too
 *
 * Everything here is for a laid-out graph. */
#ifndef CV_OPS_COPY_VIEW_H
#define CV_OPS_COPY_VIEW_H

#include "ir/op.h"

/* Pairs each element of a dense sample with the element at offset + sum(index * stride) of another. Strides of 0
 * repeat elements; apart from them no element is reached twice. */
typedef struct {
    int ndim;
    int64_t size[CV_MAX_AXES], stride[CV_MAX_AXES], offset;
} cv_view;

extern const cv_op_def cv_copy_op, cv_reduce_op;

/* The view that goes through `dense` in memory order, and moves by `strides` along its axes. */
cv_view cv_view_through(const cv_type *dense, const int64_t *strides, int64_t offset);
/* The view that goes through `dense`, and repeats `small` to fill it. Shapes line up at their last axes. */
cv_view cv_view_repeating(const cv_type *dense, const cv_type *small);

/* Where nothing would move, these give an alias. */
cv_value cv_append_copy(cv_graph *g, cv_value x, cv_view view, cv_type result);
cv_value cv_append_reduce(cv_graph *g, cv_value x, cv_view view, cv_type result);

/* `x`, broadcast to the shape, the scope and the layout of `type`. */
cv_value cv_conform(cv_graph *g, cv_value x, cv_type type);

#endif
