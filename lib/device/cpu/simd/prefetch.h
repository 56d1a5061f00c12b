/* Prefetching what a thread will need next from within its arithmetic. */
#ifndef CV_DEVICE_CPU_SIMD_PREFETCH_H
#define CV_DEVICE_CPU_SIMD_PREFETCH_H

#include "device/cpu/kernel.h"
#include "device/cpu/simd/simd.h"

/* Asks for the next `lines` cache lines of the queue's last range, which it must have, or drops that range if it has
 * too few left. Memory delivers about one line in twenty cycles, so a caller asks for as many as its arithmetic will
 * hide. */
CV_INLINE void cv_prefetch_next(cv_prefetch_queue *queue, int64_t lines)
{
    enum { LINE_BYTES = CV_CACHE_LINE * sizeof(float), FOR_READING = 0, INTO_L2 = 2 };
    cv_range *range = &queue->ranges[queue->count - 1];
    const char *at = range->at;
    if (range->end - at < lines * LINE_BYTES) {
        queue->count--;
        return;
    }

    CV_UNROLL
    for (int64_t line = 0; line < lines; line++) {
        __builtin_prefetch(at, FOR_READING, INTO_L2);
        at += LINE_BYTES;
    }
    range->at = at;
}

#endif
