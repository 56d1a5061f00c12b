// What nvcc gives a kernel's source, so that a C++ compiler can build it as host code.
#ifndef CV_EMULATOR_KEYWORDS_H
#define CV_EMULATOR_KEYWORDS_H

#include "cuda/emulator/threads.h"

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA's own words
#define __global__
#define __device__
#define __host__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __shared__ static // blocks run one after another
#define __syncthreads emulate_barrier
#define __threadfence() (void)0
#define __ldcg(pointer) (*(pointer))
#define __shfl_xor_sync(mask, value, gap) (decltype(value))emulate_shuffle(value, gap)
#define __nanosleep(nanoseconds) (void)(nanoseconds)
#define __CUDA_ARCH_LIST__ 700, 900
// NOLINTEND(bugprone-reserved-identifier)

struct alignas(8) float2 {
    float x, y;
};

static inline unsigned atomicInc(unsigned *counter, unsigned last)
{
    const unsigned old = *counter;
    *counter = old >= last ? 0 : old + 1;
    return old;
}

// A kernel's address does not say how large its argument is, so the emulator is given an emulated_kernel instead.
template <typename Args, void (*kernel)(Args)> static void run_kernel(const void *args)
{
    kernel(*static_cast<const Args *>(args));
}

template <typename Args, void (*kernel)(Args)>
static const emulated_kernel kernel_entry = {run_kernel<Args, kernel>, sizeof(Args)};

#define CV_ADDRESS(kernel) (&kernel_entry<cv_args_of<kernel>, kernel>)

#endif
