/* Passes over whole buffers: the additions of the tree, and the gradient's norm. */
#ifndef CV_DEVICE_CPU_SIMD_BUFFERS_H
#define CV_DEVICE_CPU_SIMD_BUFFERS_H

#include "device/cpu/kernel.h"

/* to += from, as CV_F32 or CV_F64 */
void CV_FOR_ISA(cv_add_buffers)(void *to, const void *from, size_t bytes, cv_dtype dtype);
/* In double. */
double CV_FOR_ISA(cv_sum_squares)(const float *values, int64_t count);

#endif
