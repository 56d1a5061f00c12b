#ifndef CV_AHEAD_H
#define CV_AHEAD_H

#include "device/cpu/cpu.h"
#include "device/cpu/kernels/simd.h"

/* Asks for the next cache lines of the next tile. Memory delivers about one in twenty cycles. */
CV_INLINE void cv_fetch_ahead(cv_prefetch_queue *ahead, int64_t lines)
{
    enum { LINE_BYTES = CV_CACHE_LINE * sizeof(float) };
    if (!ahead->count)
        return;
    cv_range *range = &ahead->ranges[ahead->count - 1];
    const char *at = range->at;
    if (range->end - at < lines * LINE_BYTES) {
        ahead->count--;
        return;
    }
    CV_UNROLL
    for (int64_t line = 0; line < lines; line++, at += LINE_BYTES)
        __builtin_prefetch(at, 0, 2);
    range->at = at;
}

#endif
