/* Which of the visible GPUs can be used. This makes no context on any of them. */
#include "device/cuda/cuda.h"

enum { MOST_DEVICES = 64 };

/* As in 75 for 7.5. Turing is the oldest that cuDNN serves from its version 9.11. */
static int oldest_usable_architecture(void)
{
    enum { CUDNN_WITHOUT_VOLTA = 91100, TURING = 75 };
    int built_for = cv_cuda_oldest_architecture();
    return cudnnGetVersion() >= CUDNN_WITHOUT_VOLTA ? (int)cv_max(built_for, TURING) : built_for;
}

static int count_visible(cv_error *err)
{
    int count = 0;
    cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaErrorInsufficientDriver)
        cv_refuse(err, "there is no NVIDIA driver, or it is too old for CUDA %d", CUDART_VERSION / 1000);
    else if (status != cudaSuccess || count == 0)
        cv_refuse(err, "CUDA finds no GPU (%s); check CUDA_VISIBLE_DEVICES", cudaGetErrorString(status));
    return status == cudaSuccess ? count : 0;
}

static bool is_usable(int ordinal, cv_error *why_not)
{
    struct cudaDeviceProp device = {0};
    cudaError_t status = cudaGetDeviceProperties(&device, ordinal);
    if (status != cudaSuccess)
        return cv_refuse(why_not, "CUDA cannot describe cuda:%d: %s", ordinal, cudaGetErrorString(status));

    int oldest = oldest_usable_architecture();
    if (10 * device.major + device.minor >= oldest)
        return true;
    return cv_refuse(
        why_not,
        "cuda:%d (%.70s) has compute capability %d.%d, and this build with its cuDNN needs %d.%d or later; "
        "a V100 needs a build with CUDA 12 and cuDNN 9.8 to 9.10",
        ordinal, device.name, device.major, device.minor, oldest / 10, oldest % 10);
}

/* Returns how many there are. Only if there is none is `err` set. */
static int list_usable(int ordinals[MOST_DEVICES], cv_error *err)
{
    cv_error why_not = {0};
    int count = 0, visible = count_visible(&why_not);
    for (int ordinal = 0; ordinal < visible && count < MOST_DEVICES; ordinal++)
        if (is_usable(ordinal, &why_not))
            ordinals[count++] = ordinal;

    if (!count)
        *err = why_not;
    return count;
}

int cv_cuda_count(cv_error *err)
{
    int ordinals[MOST_DEVICES];
    return list_usable(ordinals, err);
}

int cv_cuda_choose_device(int index, cv_error *err)
{
    int ordinals[MOST_DEVICES];
    int count = list_usable(ordinals, err);
    return count ? ordinals[index % count] : -1;
}
