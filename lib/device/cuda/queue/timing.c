/* A kernel is timed between two events. The host takes longer to launch a small kernel than the device takes to run it,
 * so a pause goes first: by its end, both events and the work between them are waiting in the queue. */
#include "device/cuda/queue/timing.h"
#include "base/text.h"
#include "device/cuda/kernels/builtins.h"
#include "device/cuda/status.h"

enum { PAUSE_NANOSECONDS = 100000 };

static bool is_timing(const cv_cuda *gpu)
{
    return gpu->base.kernel_times && !gpu->error.status;
}

static bool ensure_timing_event(cv_cuda *gpu, cudaEvent_t *event)
{
    if (*event)
        return true;
    return cv_cuda_check(gpu, cudaEventCreateWithFlags(event, cudaEventDefault), "make an event");
}

static void queue_pause(cv_cuda *gpu)
{
    unsigned nanoseconds = PAUSE_NANOSECONDS;
    void *arguments[] = {&nanoseconds};
    dim3 one = {.x = 1, .y = 1, .z = 1};

    cudaError_t status = cudaLaunchKernel(cv_cuda_pause_kernel.address, one, one, arguments, 0, gpu->stream);
    cv_cuda_check(gpu, status, "launch a kernel");
}

void cv_cuda_start_clock(cv_cuda *gpu)
{
    if (!is_timing(gpu))
        return;
    if (!ensure_timing_event(gpu, &gpu->clock_started))
        return;
    if (!ensure_timing_event(gpu, &gpu->clock_stopped))
        return;

    queue_pause(gpu);
    cv_cuda_record(gpu, gpu->clock_started, gpu->stream);
}

/* The one with this name, or the first that is free. If the table is full, its last takes all that is left. */
static cv_kernel_time *entry_for(cv_kernel_time *times, const char *name)
{
    const int last = CV_MAX_KERNELS - 1;
    for (int i = 0; i < last; i++)
        if (!times[i].name || cv_equal(times[i].name, name))
            return &times[i];
    return &times[last];
}

void cv_cuda_stop_clock(cv_cuda *gpu, const char *name)
{
    if (!is_timing(gpu))
        return;
    if (!cv_cuda_record(gpu, gpu->clock_stopped, gpu->stream))
        return;
    if (!cv_cuda_wait(gpu, gpu->clock_stopped))
        return;

    float milliseconds = 0;
    cudaError_t status = cudaEventElapsedTime(&milliseconds, gpu->clock_started, gpu->clock_stopped);
    if (!cv_cuda_check(gpu, status, "read its clock"))
        return;

    cv_kernel_time *entry = entry_for(gpu->base.kernel_times, name);
    entry->name = name;
    entry->calls++;
    entry->seconds += 1e-3 * milliseconds;
}
