/* Ops that change a shape. Each is laid out as one copy, one reduce or an alias. */
#ifndef CV_OPS_COPY_SHAPES_H
#define CV_OPS_COPY_SHAPES_H

#include "ir/op.h"

/* The attributes of `permute`. */
typedef struct {
    int order[CV_MAX_AXES];
} cv_permutation;

/* The attributes of `narrow` and `pad`: where the smaller value lies in the larger. */
typedef struct {
    int axis;
    int64_t start, step;
} cv_axis_stretch;

cv_value cv_op_reshape(cv_graph *g, cv_value x, cv_shape shape);
/* A vector of one value for each channel, shaped to broadcast against a sample of `ndim` axes. */
cv_value cv_op_per_channel(cv_graph *g, cv_value vector, int ndim);
/* The same floats as another type: the last axis doubles on going to real, and halves on going to complex. */
cv_value cv_op_reinterpret(cv_graph *g, cv_value x, cv_dtype dtype);

/* Axis i of the result is axis order[i] of x. */
cv_value cv_op_permute(cv_graph *g, cv_value x, const int *order);
/* The other axes keep their order. */
cv_value cv_op_move_axis(cv_graph *g, cv_value x, int from, int to);

cv_value cv_op_narrow(cv_graph *g, cv_value x, int axis, int64_t start, int64_t length);
/* The same, with `step` from one entry to the next. */
cv_value cv_op_slice(cv_graph *g, cv_value x, int axis, int64_t start, int64_t length, int64_t step);
/* With zeros. */
cv_value cv_op_pad(cv_graph *g, cv_value x, int axis, int64_t before, int64_t after);

#endif
