#include "device/cuda/memory.h"
#include "base/text.h"
#include "device/cuda/launch.h"
#include "device/cuda/status.h"

#include <assert.h>
#include <string.h>

enum { PINNED_BYTES = 32 << 20 }; /* of each buffer */

static void report_out_of_memory(cv_cuda *gpu, size_t needed)
{
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    cudaGetLastError();
    cudaMemGetInfo(&free_bytes, &total_bytes);

    cv_fail(&gpu->error,
            "%s is out of memory: %s more was needed, beside the %s that this rank has, and %s of %s is free; "
            "lower data.batch_size (trainer.accumulate_grad_batches can make up for it), or use more GPUs",
            gpu->base.device, cv_bytes_text((double)needed).text, cv_bytes_text((double)gpu->allocated_bytes).text,
            cv_bytes_text((double)free_bytes).text, cv_bytes_text((double)total_bytes).text);
}

void *cv_cuda_alloc(cv_backend *backend, size_t bytes, cv_error *err)
{
    cv_cuda *gpu = (cv_cuda *)backend;
    if (!cv_cuda_status(backend, err))
        return NULL;

    /* At least a byte, so that NULL always means an error. */
    size_t room = cv_max(bytes, 1);
    void *data = NULL;
    cudaError_t status = cudaMalloc(&data, room);
    if (status == cudaErrorMemoryAllocation)
        report_out_of_memory(gpu, bytes);
    if (cv_cuda_check(gpu, status, "allocate"))
        cv_cuda_clear(gpu, data, room);
    if (!cv_cuda_status(backend, err))
        return NULL;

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

    if (cv_cuda_check(gpu, cudaFree(data), "free memory"))
        gpu->allocated_bytes -= bytes;
}

void cv_cuda_copy(cv_backend *backend, void *to, const void *from, size_t bytes)
{
    cv_cuda *gpu = (cv_cuda *)backend;
    if (bytes == 0 || gpu->error.status)
        return;
    cv_cuda_check(gpu, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, gpu->stream), "copy");
}

static bool open_pinned_buffer(cv_cuda *gpu, cv_pinned_buffer *buffer)
{
    buffer->device = cv_cuda_alloc(&gpu->base, PINNED_BYTES, &gpu->error);
    if (!buffer->device)
        return false;
    if (!cv_cuda_check(gpu, cudaMallocHost((void **)&buffer->host, PINNED_BYTES), "pin memory"))
        return false;
    return cv_cuda_create_event(gpu, &buffer->consumed);
}

bool cv_cuda_open_uploads(cv_cuda *gpu)
{
    cv_uploads *uploads = &gpu->uploads;
    if (!cv_cuda_check(gpu, cudaStreamCreateWithFlags(&uploads->stream, cudaStreamNonBlocking), "make a stream"))
        return false;
    if (!cv_cuda_create_event(gpu, &uploads->arrived))
        return false;

    for (int i = 0; i < CV_COUNT(uploads->buffers); i++)
        if (!open_pinned_buffer(gpu, &uploads->buffers[i]))
            return false;

    /* They are cleared on one stream, and will be filled on another. */
    return cv_cuda_finish(gpu);
}

void cv_cuda_close_uploads(cv_cuda *gpu)
{
    cv_uploads *uploads = &gpu->uploads;
    for (int i = 0; i < CV_COUNT(uploads->buffers); i++) {
        cudaFree(uploads->buffers[i].device);
        cudaFreeHost(uploads->buffers[i].host);
        cudaEventDestroy(uploads->buffers[i].consumed);
    }

    cudaEventDestroy(uploads->arrived);
    cudaStreamDestroy(uploads->stream);
}

/* The other buffer was last used two batches ago, so this waits only if the host is that far ahead. */
static bool switch_buffer(cv_cuda *gpu)
{
    cv_uploads *uploads = &gpu->uploads;
    uploads->current = 1 - uploads->current;
    uploads->used_bytes = 0;
    uploads->batch_is_complete = false;
    return cv_cuda_wait(gpu, uploads->buffers[uploads->current].consumed);
}

static void upload_piece(cv_cuda *gpu, char *to, const char *from, size_t bytes)
{
    assert(bytes <= PINNED_BYTES);

    cv_uploads *uploads = &gpu->uploads;
    bool needs_other_buffer = uploads->batch_is_complete || uploads->used_bytes + bytes > PINNED_BYTES;
    if (needs_other_buffer && !switch_buffer(gpu))
        return;

    cv_pinned_buffer *buffer = &uploads->buffers[uploads->current];
    char *on_host = buffer->host + uploads->used_bytes;
    char *on_device = buffer->device + uploads->used_bytes;
    uploads->used_bytes += cv_round_up(bytes, CV_ALIGNMENT);

    memcpy(on_host, from, bytes);
    cv_cuda_check(gpu, cudaMemcpyAsync(on_device, on_host, bytes, cudaMemcpyHostToDevice, uploads->stream), "upload");

    cv_cuda_order_streams(gpu, uploads->stream, gpu->stream, uploads->arrived);
    cv_cuda_copy(&gpu->base, to, on_device, bytes);
    cv_cuda_record(gpu, buffer->consumed, gpu->stream);
}

void cv_cuda_upload(cv_backend *backend, void *to, const void *from, size_t bytes)
{
    cv_cuda *gpu = (cv_cuda *)backend;
    for (size_t done = 0; done < bytes && !gpu->error.status; done += PINNED_BYTES)
        upload_piece(gpu, (char *)to + done, (const char *)from + done, cv_min(bytes - done, PINNED_BYTES));
}

/* A copy to ordinary memory blocks with no deadline, so it is made only once the stream is idle. */
void cv_cuda_download(cv_backend *backend, void *to, const void *from, size_t bytes)
{
    cv_cuda *gpu = (cv_cuda *)backend;
    if (bytes == 0)
        return;
    if (!cv_cuda_finish(gpu))
        return;

    cv_cuda_check(gpu, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, gpu->stream), "download");
    cv_cuda_finish(gpu);
}
