/* The CUDA runtime's devices, versions and errors. */
#include "cuda/emulator/devices.h"

#include "cuda/emulator/emulator.h"

#include <cuda_runtime_api.h>
#include <stdlib.h>

enum { DEFAULT_CAPABILITY = 90, DEFAULT_MULTIPROCESSORS = 4 };

static int chosen_device;

static int count_visible(void)
{
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    if (!list || !*list)
        return 0;

    int count = 1;
    for (const char *c = list; *c; c++)
        if (*c == ',')
            count++;
    return count;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = count_visible();
    return *count > 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaSetDevice(int ordinal)
{
    REQUIRE(ordinal >= 0 && ordinal < count_visible());
    REQUIRE(!getenv("NVIDIA_TF32_OVERRIDE")); /* it would overrule the precision that the libraries are asked for */

    chosen_device = ordinal;
    return cudaSuccess;
}

int current_device(void)
{
    return chosen_device;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int ordinal)
{
    int capability = setting("EMULATOR_CAPABILITIES", ordinal, DEFAULT_CAPABILITY);
    *properties = (struct cudaDeviceProp){
        .name = "CPU emulator, not a GPU",
        .uuid = {{(char)ordinal}},
        .multiProcessorCount = setting("EMULATOR_MULTIPROCESSORS", ordinal, DEFAULT_MULTIPROCESSORS),
        .major = capability / 10,
        .minor = capability % 10,
    };
    return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int *version)
{
    *version = 0;
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *version)
{
    *version = setting("EMULATOR_DRIVER", 0, 0);
    return cudaSuccess;
}

cudaError_t cudaGetLastError(void)
{
    return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t error)
{
    return "an emulated error";
}
