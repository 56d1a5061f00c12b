/* What the kernels share. */
#ifndef CV_CUDA_DEVICE_CUH
#define CV_CUDA_DEVICE_CUH

#include "device/cuda/kernels.h"
#include "ops/map/activations.h"

#ifndef CV_ADDRESS
#define CV_ADDRESS(kernel) ((const void *)(kernel))
#endif
#define CV_DEVICE static __device__ __forceinline__

/* Shares `count` items among the threads of the grid's x. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `i` is declared */
#define CV_EACH(i, count)                                                                      \
    for (int64_t i = (int64_t)blockIdx.x * CV_THREADS + threadIdx.x, end_ = (count); i < end_; \
         i += (int64_t)gridDim.x * CV_THREADS)

/* NOLINTEND(bugprone-macro-parentheses) */

CV_DEVICE int64_t rows_here(const int64_t *rows)
{
    return rows ? rows[blockIdx.y] : 1;
}

CV_DEVICE float *floats_here(cv_place place)
{
    return (float *)(place.data + blockIdx.y * place.stride);
}

CV_DEVICE cv_complex load(const float *from, int64_t i, bool is_complex)
{
    if (!is_complex)
        return cv_complex_of(from[i], 0);
    float2 pair = ((const float2 *)from)[i];
    return cv_complex_of(pair.x, pair.y);
}

CV_DEVICE void store(float *to, int64_t i, bool is_complex, cv_complex z)
{
    float2 pair = {z.re, z.im};
    if (is_complex)
        ((float2 *)to)[i] = pair;
    else
        to[i] = z.re;
}

/* Adds `value` over the threads whose indices differ by multiples of `width`, in a fixed tree. All threads of the
 * block must call it, and the first `width` get their sums. */
CV_DEVICE double block_sum(double value, unsigned width)
{
    __shared__ double sums[CV_THREADS];
    sums[threadIdx.x] = value;
    for (unsigned gap = CV_THREADS / 2; gap >= width; gap /= 2) {
        __syncthreads(); /* the level below is complete */
        if (threadIdx.x < gap)
            sums[threadIdx.x] += sums[threadIdx.x + gap];
    }
    __syncthreads(); /* all have read before the next call writes */
    return sums[threadIdx.x];
}

#endif
