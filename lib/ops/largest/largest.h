/* The largest of some real entries. The primitive goes along one axis, and its attributes are a cv_along. */
#ifndef CV_OPS_LARGEST_LARGEST_H
#define CV_OPS_LARGEST_LARGEST_H

#include "math/formula.h"
#include "ops/resample/along.h"

extern const cv_op_def cv_largest_op;

/* Over the axes whose bits are set, which stay with length 1. Entries that tie share the gradient equally, as in
 * torch.amax. A NaN is larger than any number. */
cv_value cv_op_largest(cv_graph *g, cv_value x, unsigned axes);
cv_value cv_op_smallest(cv_graph *g, cv_value x, unsigned axes);

/* One entry of the result, for any back end's compiler. */
CV_FORMULA float cv_largest_of_line(const cv_along *op, const float *x, int64_t outer, int64_t inner)
{
    const float *entries = x + outer * op->in * op->inner + inner;

    float largest = entries[0];
    for (int64_t i = 1; i < op->in; i++) {
        float entry = entries[i * op->inner];
        if (entry > largest || entry != entry)
            largest = entry;
    }
    return largest;
}

#endif
