/* What kernels share. "Here" is the slice that a block works on. */
#ifndef CV_DEVICE_CUDA_KERNEL_CUH
#define CV_DEVICE_CUDA_KERNEL_CUH

#include "device/cuda/launcher.h"
#include "math/complex.h"

#define CV_DEVICE static __device__ __forceinline__

/* The type of a kernel's one argument. */
template <typename Args> Args cv_argument_of(void (*kernel)(Args));
template <auto kernel> using cv_args_of = decltype(cv_argument_of(kernel));

/* What cudaLaunchKernel knows a kernel by. The emulator of the tests has its own. */
#ifndef CV_ADDRESS
#define CV_ADDRESS(kernel) ((const void *)(kernel))
#endif

/* Shares `count` items among the threads of the grid's x. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `i` is declared */
#define CV_EACH(i, count)                                                                      \
    for (int64_t i = (int64_t)blockIdx.x * CV_THREADS + threadIdx.x, end_ = (count); i < end_; \
         i += (int64_t)gridDim.x * CV_THREADS)
/* NOLINTEND(bugprone-macro-parentheses) */

CV_DEVICE int64_t cv_rows_here(const int64_t *rows)
{
    return rows ? rows[blockIdx.y] : 1;
}

CV_DEVICE float *cv_floats_here(cv_place place)
{
    return (float *)(place.data + blockIdx.y * place.stride);
}

CV_DEVICE double *cv_doubles_here(cv_place place)
{
    return (double *)(place.data + blockIdx.y * place.stride);
}

/* Elements are counted in their own type. A real one comes with im = 0, and only its `re` is stored. */

CV_DEVICE cv_complex cv_load_element(const float *from, int64_t i, bool is_complex)
{
    if (!is_complex)
        return cv_complex_of(from[i], 0);

    float2 pair = ((const float2 *)from)[i];
    return cv_complex_of(pair.x, pair.y);
}

CV_DEVICE void cv_store_element(float *to, int64_t i, bool is_complex, cv_complex z)
{
    if (!is_complex) {
        to[i] = z.re;
        return;
    }

    float2 pair = {z.re, z.im};
    ((float2 *)to)[i] = pair;
}

/* A block may take CV_COLUMNS sums at once, with CV_DEPTH threads on each. Thread t works on sum t % CV_COLUMNS, and
 * adds every CV_DEPTH-th term from number t / CV_COLUMNS on. cv_block_sum then joins the threads' shares. */
enum { CV_COLUMNS = 4, CV_DEPTH = CV_THREADS / CV_COLUMNS };

/* Adds `value` over the threads whose indices differ by multiples of `width`, in a fixed tree. All threads of the
 * block must call it, and the first `width` get their sums. */
CV_DEVICE double cv_block_sum(double value, unsigned width)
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
