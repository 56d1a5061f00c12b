/* What the kernels of long sums share. All the threads of a block must call these together. */
#ifndef CV_DEVICE_CUDA_KERNELS_SUMS_CUH
#define CV_DEVICE_CUDA_KERNELS_SUMS_CUH

#include "device/cuda/kernels/kernel.cuh"
#include "math/ways.h"

/* A sum in two stages takes one launch. Blocks write their chunks' sums to the scratch, and count themselves as they
 * finish. The last of them adds up all the chunks, in order. Which block that is, is left to chance, and shows in no
 * bit. The counter wraps round to 0, as the next kernel needs it. */
CV_DEVICE bool cv_is_last_to_finish(unsigned *counter, int blocks)
{
    __shared__ bool is_last;
    __threadfence();
    __syncthreads(); /* all of this block's sums are written */
    if (threadIdx.x == 0) {
        is_last = blocks == 1 || atomicInc(counter, blocks - 1) == (unsigned)blocks - 1;
        __threadfence();
    }

    __syncthreads(); /* the count is known */
    return is_last;
}

CV_DEVICE unsigned *cv_counter_here(cv_place counters, int index)
{
    return (unsigned *)cv_floats_here(counters) + index;
}

/* The second stage, for one number. Other blocks wrote the chunks' sums, so they are read past this block's cache. */
template <typename Number> CV_DEVICE Number cv_add_chunks(const Number *first, size_t stride, int chunks)
{
    Number total = CV_EMPTY_TOTAL;
    for (int chunk = 0; chunk < chunks; chunk++)
        total += __ldcg(first + chunk * stride);
    return total;
}

static constexpr unsigned CV_WHOLE_WARP = 0xffffffff;

/* The halving of math/ways.h. Each of `ways` neighbouring threads gives its chain, and gets the sum of its own part.
 * `ways` is a power of two, and is under CV_WAYS only if the other chains would be empty. */
CV_DEVICE double cv_join_ways(double chain, int ways, int parts)
{
    for (int gap = ways / 2; gap >= parts; gap /= 2)
        chain += __shfl_xor_sync(CV_WHOLE_WARP, chain, gap);
    return chain;
}

/* The ways that a stretch of so many floats fills, as a power of two. */
static inline int cv_ways_for(int64_t floats)
{
    int ways = 1;
    while (ways < floats && ways < CV_WAYS)
        ways *= 2;
    return ways;
}

#endif
