#include "device/cuda/devices.h"
#include "device/cuda/kernels/builtins.h"

#include <cuda_runtime_api.h>

enum { MOST_DEVICES = 64 };

/* As in 75 for 7.5. */
static int oldest_usable_architecture(const cv_cuda_kernel_set *set)
{
    int oldest = cv_cuda_oldest_architecture();
    for (int i = 0; i < set->library_count; i++) {
        const cv_cuda_library *library = set->libraries[i];
        if (library->oldest_architecture)
            oldest = (int)cv_max(oldest, library->oldest_architecture());
    }
    return oldest;
}

static int count_visible(cv_error *err)
{
    int count = 0;
    cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaSuccess && count > 0)
        return count;

    if (status == cudaErrorInsufficientDriver)
        cv_refuse(err, "there is no NVIDIA driver, or it is too old for CUDA %d", CUDART_VERSION / 1000);
    else
        cv_refuse(err, "CUDA finds no GPU (%s); check CUDA_VISIBLE_DEVICES", cudaGetErrorString(status));
    return 0;
}

static bool is_usable(const cv_cuda_kernel_set *set, int ordinal, cv_error *why_not)
{
    struct cudaDeviceProp device = {0};
    cudaError_t status = cudaGetDeviceProperties(&device, ordinal);
    if (status != cudaSuccess)
        return cv_refuse(why_not, "CUDA cannot describe cuda:%d: %s", ordinal, cudaGetErrorString(status));

    int oldest = oldest_usable_architecture(set);
    if (10 * device.major + device.minor >= oldest)
        return true;
    return cv_refuse(
        why_not,
        "cuda:%d (%.70s) has compute capability %d.%d, and this build with its cuDNN needs %d.%d or later; "
        "a V100 needs a build with CUDA 12 and cuDNN 9.8 to 9.10",
        ordinal, device.name, device.major, device.minor, oldest / 10, oldest % 10);
}

/* Returns how many there are. Only if there is none is `err` set. */
static int list_usable(const cv_cuda_kernel_set *set, int ordinals[MOST_DEVICES], cv_error *err)
{
    cv_error why_not = {0};
    int visible = count_visible(&why_not);

    int count = 0;
    for (int ordinal = 0; ordinal < visible && count < MOST_DEVICES; ordinal++)
        if (is_usable(set, ordinal, &why_not))
            ordinals[count++] = ordinal;

    if (count == 0)
        *err = why_not;
    return count;
}

int cv_cuda_count_devices(const cv_cuda_kernel_set *set, cv_error *err)
{
    int ordinals[MOST_DEVICES];
    return list_usable(set, ordinals, err);
}

int cv_cuda_choose_device(const cv_cuda_kernel_set *set, int index, cv_error *err)
{
    int ordinals[MOST_DEVICES];
    int count = list_usable(set, ordinals, err);
    if (count == 0)
        return -1;
    return ordinals[index % count];
}
