// The product's kernels as host code.
#include "cuda/emulator/emulator.h"

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA's own words
#define __global__
#define __device__
#define __grid_constant__
#define __forceinline__ inline
#define __shared__ static
#define __syncthreads emulate_barrier
#define __nanosleep(nanoseconds) (void)(nanoseconds)
#define __CUDA_ARCH_LIST__ 700, 900
// NOLINTEND(bugprone-reserved-identifier)

struct alignas(8) float2 {
    float x, y;
};

template <typename Args> static Args argument_of(void (*kernel)(Args));

template <typename Args, void (*kernel)(Args)> static const void *address_of()
{
    static const emulated_kernel entry = {[](const void *args) { kernel(*static_cast<const Args *>(args)); },
                                          sizeof(Args)};
    return &entry;
}
#define CV_ADDRESS(kernel) address_of<decltype(argument_of(kernel)), kernel>()

#include "device/cuda/kernels.cu" // NOLINT(bugprone-suspicious-include)
