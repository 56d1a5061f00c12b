/* The order of a sum through a view, in double. The view's axes of stride 0 are summed, and the others are kept.
 *
 * An element of the result has its terms in the order of memory, and they go in the chunks of device/chunking.h. If the
 * view's last axis is kept, a term is one float. If it is summed, a term is a stretch of one line, in the order of
 * math/ways.h. */
#ifndef CV_OPS_COPY_REDUCE_ORDER_H
#define CV_OPS_COPY_REDUCE_ORDER_H

#include "device/chunking.h"
#include "ops/copy/view.h"

enum { CV_FLOATS_IN_A_CHUNK = 1024, CV_STRETCH_FLOATS = 2048, CV_STRETCHES_IN_A_CHUNK = 8 };

typedef struct {
    bool sums_lines;
    int64_t line_floats, stretches; /* of the last axis */
    cv_chunking chunking;
} cv_reduce_order;

static inline cv_reduce_order cv_reduce_order_of(const cv_view *view, int parts)
{
    const int last = view->ndim - 1;
    cv_reduce_order order;
    order.sums_lines = view->stride[last] == 0;
    order.line_floats = view->size[last] * parts;
    order.stretches = order.sums_lines ? cv_ceil_div(order.line_floats, CV_STRETCH_FLOATS) : 1;

    order.chunking.size = order.sums_lines ? CV_STRETCHES_IN_A_CHUNK : CV_FLOATS_IN_A_CHUNK;
    order.chunking.terms = order.stretches;
    for (int axis = 0; axis < last; axis++)
        if (view->stride[axis] == 0)
            order.chunking.terms *= view->size[axis];
    return order;
}

#endif
