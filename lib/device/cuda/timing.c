/* The time of each kernel, between two events. The host takes longer to launch a small kernel than the device takes to
 * run it, so a pause goes first: by its end, both events and the work between them are waiting in the queue. */
#include "device/cuda/cuda.h"

enum { PAUSE_NANOSECONDS = 100000 };

static bool is_timing(const cv_cuda *gpu)
{
    return gpu->base.kernel_times && !gpu->error.status;
}

void cv_cuda_start_clock(cv_cuda *gpu)
{
    if (!is_timing(gpu))
        return;
    for (int i = 0; i < CV_COUNT(gpu->clock); i++)
        if (!gpu->clock[i] &&
            !cv_cuda_check(gpu, cudaEventCreateWithFlags(&gpu->clock[i], cudaEventDefault), "make an event"))
            return;

    unsigned nanoseconds = PAUSE_NANOSECONDS;
    void *args = &nanoseconds;
    dim3 one = {1, 1, 1};
    cv_cuda_check(gpu, cudaLaunchKernel(cv_cuda_kernel(CV_KERNEL_PAUSE), one, one, &args, 0, gpu->stream),
                  "launch a kernel");
    cv_cuda_check(gpu, cudaEventRecord(gpu->clock[0], gpu->stream), "record an event");
}

void cv_cuda_stop_clock(cv_cuda *gpu, const char *name)
{
    if (!is_timing(gpu))
        return;

    float milliseconds = 0;
    if (!cv_cuda_check(gpu, cudaEventRecord(gpu->clock[1], gpu->stream), "record an event"))
        return;
    if (!cv_cuda_wait(gpu, gpu->clock[1]))
        return;
    if (!cv_cuda_check(gpu, cudaEventElapsedTime(&milliseconds, gpu->clock[0], gpu->clock[1]), "read its clock"))
        return;

    cv_kernel_time *entry = gpu->base.kernel_times, *last = entry + CV_MAX_KERNELS - 1;
    while (entry < last && entry->name && !cv_equal(entry->name, name))
        entry++;
    entry->name = name;
    entry->calls++;
    entry->seconds += 1e-3 * milliseconds;
}
