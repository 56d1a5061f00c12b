#include "device/cuda/status.h"
#include "base/os/clock.h"

bool cv_cuda_check(cv_cuda *gpu, cudaError_t status, const char *action)
{
    if (gpu->error.status)
        return false;
    if (status == cudaSuccess)
        return true;
    return cv_fail(&gpu->error, "CUDA cannot %s on %s: %s", action, gpu->base.device, cudaGetErrorString(status));
}

bool cv_cuda_check_library(cv_cuda *gpu, int status, const char *library, const char *action)
{
    if (gpu->error.status)
        return false;
    if (status == 0)
        return true;
    return cv_fail(&gpu->error, "%s cannot %s on %s: status %d", library, action, gpu->base.device, status);
}

bool cv_cuda_status(cv_backend *backend, cv_error *err)
{
    const cv_cuda *gpu = (const cv_cuda *)backend;
    if (!gpu->error.status)
        return true;

    *err = gpu->error;
    return false;
}

bool cv_cuda_create_event(cv_cuda *gpu, cudaEvent_t *event)
{
    return cv_cuda_check(gpu, cudaEventCreateWithFlags(event, cudaEventDisableTiming), "make an event");
}

bool cv_cuda_record(cv_cuda *gpu, cudaEvent_t event, cudaStream_t stream)
{
    return cv_cuda_check(gpu, cudaEventRecord(event, stream), "record an event");
}

void cv_cuda_order_streams(cv_cuda *gpu, cudaStream_t earlier, cudaStream_t later, cudaEvent_t event)
{
    if (cv_cuda_record(gpu, event, earlier))
        cv_cuda_check(gpu, cudaStreamWaitEvent(later, event, 0), "order its streams");
}

/* It polls, because CUDA's own waits have no deadline. */
bool cv_cuda_wait(cv_cuda *gpu, cudaEvent_t event)
{
    if (gpu->error.status)
        return false;

    cv_backend *base = &gpu->base;
    cv_patience patience = {0};
    do {
        cudaError_t status = cudaEventQuery(event);
        if (status != cudaErrorNotReady)
            return cv_cuda_check(gpu, status, "finish its work");
        cudaGetLastError(); /* so that no library takes "not ready" for its own error */

        if (base->while_waiting && !base->while_waiting(base->waiter, &gpu->error))
            return false;
    } while (cv_patience_wait(&patience, gpu->settings.timeout));

    return cv_fail(&gpu->error,
                   "%s has not finished in %g seconds (trainer.timeout); it may be waiting for a rank that is lost",
                   base->device, gpu->settings.timeout);
}
