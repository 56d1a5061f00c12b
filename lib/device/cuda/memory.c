/* A user whose GPU is too small needs to know how much the whole model takes, and not just the allocation that failed.
 * So that one and all later ones are only counted, and get an address that is never used. The error comes with the
 * first work, by when the model has been planned. */
#include "device/cuda/memory.h"
#include "base/text.h"
#include "device/cuda/queue/backlog.h"
#include "device/cuda/queue/graphs.h"
#include "device/cuda/queue/uploads.h"
#include "device/cuda/status.h"

static void *unused_address(const cv_cuda *gpu)
{
    return gpu->uploads.inbox;
}

static void note_shortage(cv_cuda *gpu)
{
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    cudaGetLastError();
    cudaMemGetInfo(&free_bytes, &total_bytes);

    gpu->available_bytes = gpu->allocated_bytes + free_bytes;
    gpu->is_short_of_memory = true;
}

bool cv_cuda_has_its_memory(cv_cuda *gpu)
{
    if (gpu->error.status)
        return false;
    if (!gpu->is_short_of_memory)
        return true;

    const double for_uploads = 3.0 * CV_UPLOAD_BYTES;
    return cv_fail(&gpu->error,
                   "%s is out of memory: this rank needs at least %s, and can have %s; give large blocks "
                   "'recompute: true', lower data.batch_size and raise trainer.accumulate_grad_batches to make up for "
                   "it, or use more GPUs",
                   gpu->base.device, cv_bytes_text((double)gpu->most_bytes + for_uploads).text,
                   cv_bytes_text((double)gpu->available_bytes + for_uploads).text);
}

static void *allocate_zeros(cv_cuda *gpu, size_t bytes)
{
    void *data = NULL;
    cudaError_t status = cudaMalloc(&data, bytes);
    if (status == cudaErrorMemoryAllocation) {
        note_shortage(gpu);
        return unused_address(gpu);
    }

    if (cv_cuda_check(gpu, status, "allocate"))
        cv_cuda_check(gpu, cudaMemsetAsync(data, 0, bytes, gpu->stream), "clear memory");
    return data;
}

void *cv_cuda_alloc(cv_backend *backend, size_t bytes, cv_error *err)
{
    cv_cuda *gpu = (cv_cuda *)backend;
    if (!cv_cuda_status(backend, err))
        return NULL;

    /* At least a byte, so that NULL always means an error. */
    void *data = gpu->is_short_of_memory ? unused_address(gpu) : allocate_zeros(gpu, cv_max((int64_t)bytes, 1));
    if (!cv_cuda_status(backend, err))
        return NULL;

    gpu->allocated_bytes += bytes;
    gpu->most_bytes = cv_max((int64_t)gpu->most_bytes, (int64_t)gpu->allocated_bytes);
    return data;
}

void *cv_cuda_alloc_if_it_fits(cv_cuda *gpu, size_t bytes)
{
    if (gpu->error.status || gpu->is_short_of_memory)
        return NULL;

    void *data = NULL;
    if (cudaMalloc(&data, cv_max((int64_t)bytes, 1)) != cudaSuccess) {
        cudaGetLastError();
        return NULL;
    }
    gpu->allocated_bytes += bytes;
    return data;
}

/* cudaFree waits for the device with no deadline, so the bounded wait comes first. */
void cv_cuda_release(cv_backend *backend, void *data, size_t bytes)
{
    cv_cuda *gpu = (cv_cuda *)backend;
    if (!data)
        return;
    if (!cv_cuda_finish(gpu))
        return;

    cv_cuda_forget_graphs(gpu);
    if (data != unused_address(gpu))
        cv_cuda_check(gpu, cudaFree(data), "free memory");
    gpu->allocated_bytes -= bytes;
}

bool cv_cuda_reserve(cv_cuda *gpu, cv_device_buffer *buffer, size_t bytes)
{
    if (buffer->data && bytes <= buffer->bytes)
        return true;

    cv_cuda_release(&gpu->base, buffer->data, buffer->bytes);
    buffer->data = cv_cuda_alloc(&gpu->base, bytes, &gpu->error);
    buffer->bytes = bytes;
    return buffer->data != NULL;
}

void cv_cuda_upload(cv_backend *backend, void *to, const void *from, size_t bytes)
{
    cv_cuda *gpu = (cv_cuda *)backend;
    if (!gpu->is_short_of_memory)
        cv_cuda_defer_upload(gpu, to, from, bytes, false);
}

/* A copy to ordinary memory blocks with no deadline, so it is made only once the stream is idle. */
void cv_cuda_download(cv_backend *backend, void *to, const void *from, size_t bytes)
{
    cv_cuda *gpu = (cv_cuda *)backend;
    if (bytes == 0 || !cv_cuda_has_its_memory(gpu))
        return;
    if (!cv_cuda_finish(gpu))
        return;

    cv_cuda_check(gpu, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, gpu->stream), "download");
    cv_cuda_finish(gpu);
}
