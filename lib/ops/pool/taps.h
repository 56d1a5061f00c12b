/* Which pixels a pooling window covers, and what max pooling compares, for any back end's compiler. */
#ifndef CV_OPS_POOL_TAPS_H
#define CV_OPS_POOL_TAPS_H

#include "ops/conv/window.h"
#include "ops/map/formulas.h"

/* The input pixel under a tap of an output pixel, or -1 in the padding. With `adjoint`, the output pixel that has this
 * input pixel under that tap, or -1 if none has. Pixels are counted through all the samples. There is no dilation.
 *
 * Along each axis, input = output * stride + tap - pad. */
CV_FORMULA int64_t cv_window_partner(const cv_window *w, int64_t pixel, int64_t tap, bool adjoint)
{
    const int64_t *own_size = adjoint ? w->in : w->out;
    const int64_t *partner_size = adjoint ? w->out : w->in;
    int64_t partner = 0;
    int64_t partner_stride = 1;

    for (int axis = 2; axis >= 0; axis--) {
        int64_t here = pixel % own_size[axis];
        int64_t shift = tap % w->kernel[axis] - w->pad[axis];

        int64_t there;
        if (adjoint) {
            there = (here - shift) / w->stride[axis];
            bool falls_between_windows = there * w->stride[axis] + shift != here;
            if (falls_between_windows)
                return -1;
        } else {
            there = here * w->stride[axis] + shift;
        }
        if (there < 0 || there >= partner_size[axis])
            return -1;

        partner += there * partner_stride;
        partner_stride *= partner_size[axis];
        pixel /= own_size[axis];
        tap /= w->kernel[axis];
    }

    int64_t sample = pixel;
    return sample * partner_stride + partner;
}

/* What max pooling compares: a real value itself, or a complex one's squared modulus. Squares of floats are exact in
 * double, and cannot overflow. A NaN beats all. */
CV_FORMULA double cv_max_pool_key(const float *x, bool is_complex)
{
    double key = x[0];
    if (is_complex)
        key = (double)x[0] * x[0] + (double)x[1] * x[1];

    bool is_number = key == key; /* NOLINT(misc-redundant-expression) */
    return is_number ? key : INFINITY;
}

#endif
