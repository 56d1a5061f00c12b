/* Device memory, and the way to and from it. */
#include "device/cuda/cuda.h"

enum { BAY_BYTES = 32 << 20 };

void *cv_cuda_alloc(cv_backend *backend, size_t bytes, cv_error *err)
{
    cv_cuda *gpu = (cv_cuda *)backend;
    void *data = NULL;
    size_t room = cv_max(bytes, 1), spare = 0, total = 0;
    cudaError_t status = gpu->error.status ? cudaSuccess : cudaMalloc(&data, room);
    if (status == cudaErrorMemoryAllocation) {
        cudaGetLastError();
        cudaMemGetInfo(&spare, &total);
        cv_fail(&gpu->error,
                "%s is out of memory: %s more was needed, beside the %s that this rank has, and %s of %s is free; "
                "lower data.batch_size (trainer.accumulate_grad_batches can make up for it), or use more GPUs",
                backend->device, cv_bytes_text((double)bytes).text, cv_bytes_text((double)gpu->allocated).text,
                cv_bytes_text((double)spare).text, cv_bytes_text((double)total).text);
    }
    if (cv_cuda_check(gpu, status, "allocate"))
        cv_cuda_check(gpu, cudaMemsetAsync(data, 0, room, gpu->stream), "clear memory");
    gpu->allocated += bytes;
    return cv_cuda_status(backend, err) ? data : NULL;
}

/* cudaFree waits for the device with no deadline, so the bounded wait comes first. */
void cv_cuda_release(cv_backend *backend, void *data, size_t bytes)
{
    cv_cuda *gpu = (cv_cuda *)backend;
    if (data && cv_cuda_finish(gpu) && cv_cuda_check(gpu, cudaFree(data), "free memory"))
        gpu->allocated -= bytes;
}

bool cv_cuda_open_bays(cv_cuda *gpu)
{
    bool ok =
        cv_cuda_check(gpu, cudaStreamCreateWithFlags(&gpu->upload_stream, cudaStreamNonBlocking), "make a stream") &&
        cv_cuda_check(gpu, cudaEventCreateWithFlags(&gpu->arrived, cudaEventDisableTiming), "make an event");
    for (cv_bay *bay = gpu->bays; ok && bay < gpu->bays + CV_COUNT(gpu->bays); bay++) {
        bay->landing = cv_cuda_alloc(&gpu->base, BAY_BYTES, &gpu->error);
        ok = cv_cuda_check(gpu, cudaMallocHost((void **)&bay->pinned, BAY_BYTES), "pin memory") &&
             cv_cuda_check(gpu, cudaEventCreateWithFlags(&bay->consumed, cudaEventDisableTiming), "make an event");
    }
    return ok && cv_cuda_finish(gpu); /* they are cleared on one stream and filled on another */
}

void cv_cuda_close_bays(cv_cuda *gpu)
{
    for (cv_bay *bay = gpu->bays; bay < gpu->bays + CV_COUNT(gpu->bays); bay++) {
        cudaFree(bay->landing);
        cudaFreeHost(bay->pinned);
        cudaEventDestroy(bay->consumed);
    }
    cudaEventDestroy(gpu->arrived);
    cudaStreamDestroy(gpu->upload_stream);
}

/* The other bay was last used two batches ago, so this waits only if the host is that far ahead. */
static bool change_bay(cv_cuda *gpu)
{
    gpu->bay = 1 - gpu->bay;
    gpu->bay_used = 0;
    gpu->has_run = false;
    return cv_cuda_wait(gpu, gpu->bays[gpu->bay].consumed);
}

void cv_cuda_upload(cv_backend *backend, void *to, const void *from, size_t bytes)
{
    cv_cuda *gpu = (cv_cuda *)backend;
    for (size_t done = 0, piece; done < bytes && !gpu->error.status; done += piece) {
        piece = cv_min(bytes - done, BAY_BYTES);
        if ((gpu->has_run || gpu->bay_used + piece > BAY_BYTES) && !change_bay(gpu))
            return;
        cv_bay *bay = &gpu->bays[gpu->bay];
        char *pinned = bay->pinned + gpu->bay_used, *landing = bay->landing + gpu->bay_used;
        gpu->bay_used += cv_round_up(piece, CV_ALIGNMENT);
        memcpy(pinned, (const char *)from + done, piece);
        cv_cuda_check(gpu, cudaMemcpyAsync(landing, pinned, piece, cudaMemcpyHostToDevice, gpu->upload_stream),
                      "upload");
        cv_cuda_check(gpu, cudaEventRecord(gpu->arrived, gpu->upload_stream), "record an event");
        cv_cuda_check(gpu, cudaStreamWaitEvent(gpu->stream, gpu->arrived, 0), "order its streams");
        backend->ops->copy(backend, (char *)to + done, landing, piece);
        cv_cuda_check(gpu, cudaEventRecord(bay->consumed, gpu->stream), "record an event");
    }
}

/* A copy to ordinary memory blocks with no deadline, so it is made only once the stream is idle. */
void cv_cuda_download(cv_backend *backend, void *to, const void *from, size_t bytes)
{
    cv_cuda *gpu = (cv_cuda *)backend;
    if (bytes && cv_cuda_finish(gpu) &&
        cv_cuda_check(gpu, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, gpu->stream), "download"))
        cv_cuda_finish(gpu);
}
