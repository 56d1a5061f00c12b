/* What kernels share. "Here" is the slice that a block works on. */
#ifndef CV_DEVICE_CUDA_KERNELS_KERNEL_CUH
#define CV_DEVICE_CUDA_KERNELS_KERNEL_CUH

#include "device/cuda/kernels/indices.h"
#include "device/cuda/launcher.h"
#include "math/complex.h"

#define CV_DEVICE static __device__ __forceinline__
#define CV_KERNEL static __global__ __launch_bounds__(CV_THREADS)
/* One that may take all the registers that so many blocks leave it. Untold, the compiler spills to fit more. */
#define CV_LARGE_KERNEL(blocks) static __global__ __launch_bounds__(CV_THREADS, blocks)

/* The type of a kernel's one argument. */
template <typename Args> Args cv_argument_of(void (*kernel)(Args));
template <auto kernel> using cv_args_of = decltype(cv_argument_of(kernel));

/* What cudaLaunchKernel knows a kernel by. The emulator of the tests has its own. */
#ifndef CV_ADDRESS
#define CV_ADDRESS(kernel) ((const void *)(kernel))
#endif

/* To unroll a loop over the grid, nvcc would first divide by the grid's size. */
#ifdef __CUDA_ARCH__
#define CV_NOT_UNROLLED _Pragma("unroll 1")
#else
#define CV_NOT_UNROLLED
#endif

/* Each shares `count` items: among the threads of the grid's x, among its blocks, and among one block's threads. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `i` is declared */
#define CV_EACH(i, count)                                                                        \
    CV_NOT_UNROLLED                                                                              \
    for (decltype(+(count)) i = blockIdx.x * CV_THREADS + threadIdx.x, end_ = (count); i < end_; \
         i += gridDim.x * CV_THREADS)
#define CV_EACH_BLOCK(i, count) for (int i = blockIdx.x; i < (count); i += gridDim.x)
#define CV_EACH_IN_BLOCK(i, count) for (int i = threadIdx.x; i < (count); i += CV_THREADS)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A thread waits for a load only when it uses the value. So a loop that would wait in every turn first asks for this
 * many. */
enum { CV_LOADS_AT_ONCE = 8 };

CV_DEVICE int cv_thread(void)
{
    return (int)threadIdx.x;
}

CV_DEVICE int cv_rows_here(cv_row_counts rows)
{
    return rows.samples ? rows.samples[blockIdx.y] * rows.per_sample : 1;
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

template <typename Index> CV_DEVICE cv_complex cv_load_element(const float *from, Index i, bool is_complex)
{
    if (!is_complex)
        return cv_complex_of(from[i], 0);

    float2 pair = ((const float2 *)from)[i];
    return cv_complex_of(pair.x, pair.y);
}

template <typename Index> CV_DEVICE void cv_store_element(float *to, Index i, bool is_complex, cv_complex z)
{
    if (!is_complex) {
        to[i] = z.re;
        return;
    }

    float2 pair = {z.re, z.im};
    ((float2 *)to)[i] = pair;
}

/* One, two or four floats that move in one instruction. */
template <int count> struct alignas(sizeof(float) * count) cv_floats {
    float at[count];
};

template <int count> CV_DEVICE cv_floats<count> cv_load_floats(const float *from)
{
    return *(const cv_floats<count> *)from;
}

/* The elements 2 i and 2 i + 1, which are 16 bytes if they are complex. Of an odd `count`, the last pair has only one.
 */
typedef struct {
    cv_complex first, second;
} cv_pair;

CV_DEVICE cv_pair cv_load_pair(const float *from, int i, int count, bool is_complex)
{
    if (2 * i + 1 == count)
        return {cv_load_element(from, 2 * i, is_complex), cv_complex_of(0, 0)};
    if (!is_complex) {
        const cv_floats<2> f = ((const cv_floats<2> *)from)[i];
        return {cv_complex_of(f.at[0], 0), cv_complex_of(f.at[1], 0)};
    }

    const cv_floats<4> f = ((const cv_floats<4> *)from)[i];
    return {cv_complex_of(f.at[0], f.at[1]), cv_complex_of(f.at[2], f.at[3])};
}

CV_DEVICE void cv_store_pair(float *to, int i, int count, bool is_complex, cv_pair pair)
{
    if (2 * i + 1 == count)
        cv_store_element(to, 2 * i, is_complex, pair.first);
    else if (is_complex)
        ((cv_floats<4> *)to)[i] = {{pair.first.re, pair.first.im, pair.second.re, pair.second.im}};
    else
        ((cv_floats<2> *)to)[i] = {{pair.first.re, pair.second.re}};
}

#endif
