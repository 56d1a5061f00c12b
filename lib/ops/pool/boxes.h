/* Average pooling and its adjoint are one operation: each pixel of the result is a sum over a box of the source's, each
 * times one share. The box is the window under an output, or the outputs whose windows cover an input.
 *
 * The pixels are taken in the order of memory, in chunks whose sums are added in order. */
#ifndef CV_OPS_POOL_BOXES_H
#define CV_OPS_POOL_BOXES_H

#include "base/common.h"
#include "ops/conv/window.h"

enum { CV_POOL_CHUNK = 256 }; /* the most pixels in a chain */

/* Pixels along an axis, from `begin` up to `end`. */
typedef struct {
    int64_t begin, end;
} cv_pixel_span;

static inline cv_pixel_span cv_pool_span(const cv_window *w, int axis, int64_t at, bool is_adjoint)
{
    const int64_t stride = w->stride[axis];
    if (!is_adjoint) {
        int64_t begin = at * stride - w->pad[axis];
        return (cv_pixel_span){cv_max(begin, 0), cv_min(begin + w->kernel[axis], w->in[axis])};
    }

    int64_t padded = at + w->pad[axis];
    int64_t begin = cv_ceil_div(cv_max(0, padded + 1 - w->kernel[axis]), stride);
    return (cv_pixel_span){begin, cv_min(padded / stride + 1, w->out[axis])};
}

static inline float cv_pool_share(const cv_window *w)
{
    return 1.0f / (float)cv_volume(w->kernel);
}

#endif
