/* Walking a window, for any back end's compiler. */
#ifndef CV_WINDOWS_H
#define CV_WINDOWS_H

#include "ops/attributes.h"
#include "ops/map/formulas.h"

/* The input pixel under a tap of an output pixel, or -1 in the padding. With `adjoint`, the output pixel that has this
 * input pixel under that tap, or -1 if none has. Pixels are counted through all the samples. There is no dilation. */
CV_FORMULA int64_t cv_window_partner(const cv_window *w, int64_t pixel, int64_t tap, bool adjoint)
{
    const int64_t *own = adjoint ? w->in : w->out, *other = adjoint ? w->out : w->in;
    int64_t found = 0, step = 1;
    for (int axis = 2; axis >= 0; pixel /= own[axis], tap /= w->kernel[axis], step *= other[axis--]) {
        int64_t here = pixel % own[axis], shift = tap % w->kernel[axis] - w->pad[axis];
        int64_t there = adjoint ? (here - shift) / w->stride[axis] : here * w->stride[axis] + shift;
        if (there < 0 || there >= other[axis] || (adjoint && there * w->stride[axis] + shift != here))
            return -1;
        found += there * step;
    }
    return found + pixel * step;
}

/* What max pooling compares. Squares of floats are exact in double, and cannot overflow. A NaN beats all. */
CV_FORMULA double cv_max_pool_key(const float *x, bool is_complex)
{
    double rank = is_complex ? (double)x[0] * x[0] + (double)x[1] * x[1] : x[0];
    return rank == rank ? rank : INFINITY; /* NOLINT(misc-redundant-expression) */
}

#endif
