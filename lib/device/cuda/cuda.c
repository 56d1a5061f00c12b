/* The CUDA back end's table, its streams, and opening and closing a device. */
#include "device/cuda/cuda.h"
#include "device/cuda/devices.h"
#include "device/cuda/libraries.h"
#include "device/cuda/memory.h"
#include "device/cuda/plan.h"
#include "device/cuda/queue/backlog.h"
#include "device/cuda/queue/graphs.h"
#include "device/cuda/queue/uploads.h"
#include "device/cuda/run.h"
#include "device/cuda/status.h"
#include "device/cuda/step.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

/* Streams. */

static void compute_on(cv_cuda *gpu, cudaStream_t stream)
{
    gpu->stream = stream;
    gpu->base.queue = stream;
}

static void flush(cv_backend *backend)
{
    cv_cuda_flush((cv_cuda *)backend);
}

static void switch_queue(cv_backend *backend, cv_queue_move move)
{
    cv_cuda *gpu = (cv_cuda *)backend;
    if (move == CV_JOIN && !gpu->has_side_work)
        return;

    cv_cuda_flush(gpu);
    switch (move) {
    case CV_BRANCH:
        cv_cuda_order_streams(gpu, gpu->main_stream, gpu->side_stream, gpu->handed_over);
        gpu->has_side_work = true;
        compute_on(gpu, gpu->side_stream);
        break;
    case CV_RETURN:
        compute_on(gpu, gpu->main_stream);
        break;
    case CV_JOIN:
        cv_cuda_order_streams(gpu, gpu->side_stream, gpu->main_stream, gpu->handed_over);
        gpu->has_side_work = false;
        break;
    }
}

static bool open_streams(cv_cuda *gpu)
{
    if (!cv_cuda_check(gpu, cudaStreamCreateWithFlags(&gpu->main_stream, cudaStreamNonBlocking), "make a stream"))
        return false;
    if (!cv_cuda_check(gpu, cudaStreamCreateWithFlags(&gpu->side_stream, cudaStreamNonBlocking), "make a stream"))
        return false;
    compute_on(gpu, gpu->main_stream);

    if (!cv_cuda_create_event(gpu, &gpu->finished))
        return false;
    return cv_cuda_create_event(gpu, &gpu->handed_over);
}

static void close_streams(cv_cuda *gpu)
{
    if (gpu->clock_started)
        cudaEventDestroy(gpu->clock_started);
    if (gpu->clock_stopped)
        cudaEventDestroy(gpu->clock_stopped);
    cudaEventDestroy(gpu->finished);
    cudaEventDestroy(gpu->handed_over);

    cudaStreamDestroy(gpu->side_stream);
    cudaStreamDestroy(gpu->main_stream);
}

/* What the device is. */

void cv_cuda_note_version(cv_backend *backend, const char *library, long version)
{
    int count = 0;
    while (backend->libraries[count].name)
        count++;
    assert(count < CV_MAX_LIBRARIES);

    cv_library *entry = &backend->libraries[count];
    entry->name = library;
    snprintf(entry->version, sizeof entry->version, "%ld", version);
}

static bool note_versions(cv_cuda *gpu)
{
    int runtime = 0;
    if (!cv_cuda_check(gpu, cudaRuntimeGetVersion(&runtime), "give its version"))
        return false;
    cv_cuda_note_version(&gpu->base, "cuda", runtime);

    for (int i = 0; i < gpu->set->library_count; i++) {
        const cv_cuda_library *library = gpu->set->libraries[i];
        cv_cuda_note_version(&gpu->base, library->name, library->version(gpu));
    }

    int driver = 0;
    if (!cv_cuda_check(gpu, cudaDriverGetVersion(&driver), "give the driver's version"))
        return false;
    cv_cuda_note_version(&gpu->base, "driver", driver);
    return true;
}

static bool describe_device(cv_cuda *gpu, int ordinal)
{
    struct cudaDeviceProp device = {0};
    if (!cv_cuda_check(gpu, cudaGetDeviceProperties(&device, ordinal), "describe the device"))
        return false;

    gpu->multiprocessors = device.multiProcessorCount;
    cv_backend *base = &gpu->base;
    snprintf(base->model, sizeof base->model, "%.70s, %d SMs", device.name, device.multiProcessorCount);
    snprintf(base->instruction_set, sizeof base->instruction_set, "sm_%d", 10 * device.major + device.minor);
    base->identity = cv_hash_add((cv_hash){0}, &device.uuid, sizeof device.uuid);
    return true;
}

/* Opening and closing. */

static bool open_device(cv_cuda *gpu, int ordinal)
{
    if (!cv_cuda_check(gpu, cudaSetDevice(ordinal), "select the device"))
        return false;
    if (!open_streams(gpu))
        return false;
    if (!cv_cuda_open_uploads(gpu))
        return false;
    if (!describe_device(gpu, ordinal))
        return false;
    if (!note_versions(gpu))
        return false;

    gpu->rows = cv_cuda_alloc(&gpu->base, CV_MAX_SLICES * sizeof *gpu->rows, &gpu->error);
    gpu->step_call = cv_cuda_alloc(&gpu->base, sizeof *gpu->step_call, &gpu->error);
    return cv_cuda_has_its_memory(gpu);
}

static void close_device(cv_cuda *gpu)
{
    cv_cuda_forget_graphs(gpu);
    cv_cuda_close_libraries(gpu);

    const cv_device_buffer buffers[] = {gpu->scratch, gpu->counters, gpu->workspace, gpu->squares};
    for (int i = 0; i < CV_COUNT(buffers); i++)
        cv_cuda_release(&gpu->base, buffers[i].data, buffers[i].bytes);
    cudaFree(gpu->rows);
    cudaFree(gpu->step_call);

    cv_cuda_close_uploads(gpu);
    close_streams(gpu);
}

/* After an error the device may never finish, and freeing would wait for it. The process is about to end anyway. */
static void close_cuda(cv_backend *backend)
{
    cv_cuda *gpu = (cv_cuda *)backend;
    if (cv_cuda_finish(gpu))
        close_device(gpu);

    cv_arena_free(&gpu->graphs.arena);
    free(gpu->backlog.commands);
    free(gpu);
}

static const cv_backend_ops cuda_ops = {
    .tile_bytes = CV_WHOLE_SLICE,
    .bucket_bytes = 1 << 20,
    .accepts_fused = cv_cuda_accepts_fused,
    .status = cv_cuda_status,
    .steps_between_checks = 32,
    .flush = flush,
    .switch_queue = switch_queue,
    .alloc = cv_cuda_alloc,
    .release = cv_cuda_release,
    .upload = cv_cuda_upload,
    .download = cv_cuda_download,
    .add = cv_cuda_add,
    .add_tree = cv_cuda_add_tree,
    .plan = cv_cuda_plan,
    .run = cv_cuda_run,
    .drop = cv_cuda_drop,
    .step = cv_cuda_step,
    .average = cv_cuda_average,
    .close = close_cuda,
};

cv_backend *cv_cuda_create(const cv_backend_settings *settings, const cv_cuda_kernel_set *set, cv_error *err)
{
    int ordinal = cv_cuda_choose_device(set, settings->local_rank, err);
    if (ordinal < 0)
        return NULL;
    cv_cuda *gpu = cv_alloc(1, sizeof *gpu, err);
    if (!gpu)
        return NULL;

    gpu->base = (cv_backend){.ops = &cuda_ops, .threads = 1, .deterministic = settings->deterministic};
    snprintf(gpu->base.device, sizeof gpu->base.device, "cuda:%d", ordinal);
    gpu->settings = *settings;
    gpu->set = set;

    if (!open_device(gpu, ordinal)) {
        *err = gpu->error;
        close_cuda(&gpu->base);
        return NULL;
    }
    return &gpu->base;
}
