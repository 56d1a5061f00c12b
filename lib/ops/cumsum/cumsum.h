/* The running sum along one axis. */
#ifndef CV_OPS_CUMSUM_CUMSUM_H
#define CV_OPS_CUMSUM_CUMSUM_H

#include "ir/op.h"
#include "math/formula.h"

/* A row-major sample as (outer, length, inner), with `inner` in floats. */
typedef struct {
    int64_t outer, length, inner;
    int axis;
    bool is_reversed; /* it runs from the end */
} cv_cumsum;

extern const cv_op_def cv_cumsum_op;

cv_value cv_op_cumsum(cv_graph *g, cv_value x, int axis, bool is_reversed);

/* One line along the axis, for any back end's compiler. The sum is a chain in double. */
CV_FORMULA void cv_cumsum_line(const cv_cumsum *op, const float *x, float *y, int64_t outer, int64_t inner)
{
    const int64_t first = outer * op->length * op->inner + inner;

    double sum = 0;
    for (int64_t step = 0; step < op->length; step++) {
        int64_t i = op->is_reversed ? op->length - 1 - step : step;
        sum += x[first + i * op->inner];
        y[first + i * op->inner] = (float)sum;
    }
}

#endif
