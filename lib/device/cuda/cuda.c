/* The CUDA back end's table: opening a device, errors, waiting, and the operations on whole buffers. */
#include "device/cuda/cuda.h"

#include <cufft.h>
#include <stdio.h>

enum { MOST_BLOCKS = 4096 };

bool cv_cuda_check(cv_cuda *gpu, cudaError_t status, const char *action)
{
    if (status != cudaSuccess && !gpu->error.status)
        cv_fail(&gpu->error, "CUDA cannot %s on %s: %s", action, gpu->base.device, cudaGetErrorString(status));
    return !gpu->error.status;
}

bool cv_cuda_check_library(cv_cuda *gpu, int status, const char *library, const char *action)
{
    if (status && !gpu->error.status)
        cv_fail(&gpu->error, "%s cannot %s on %s: status %d", library, action, gpu->base.device, status);
    return !gpu->error.status;
}

bool cv_cuda_status(cv_backend *backend, cv_error *err)
{
    const cv_cuda *gpu = (const cv_cuda *)backend;
    if (gpu->error.status)
        *err = gpu->error;
    return !gpu->error.status;
}

bool cv_cuda_wait(cv_cuda *gpu, cudaEvent_t event)
{
    cv_backend *base = &gpu->base;
    for (cv_patience patience = {0}; !gpu->error.status;) {
        cudaError_t status = cudaEventQuery(event);
        if (status != cudaErrorNotReady)
            return cv_cuda_check(gpu, status, "finish its work");
        cudaGetLastError(); /* so that no library takes "not ready" for its own error */
        if (base->while_waiting && !base->while_waiting(base->waiter, &gpu->error))
            break;
        if (!cv_patience_wait(&patience, gpu->settings.timeout))
            cv_fail(&gpu->error,
                    "%s has not finished in %g seconds (trainer.timeout); it may be waiting for a rank that is lost",
                    base->device, gpu->settings.timeout);
    }
    return false;
}

bool cv_cuda_finish(cv_cuda *gpu)
{
    return !gpu->error.status && cv_cuda_check(gpu, cudaEventRecord(gpu->finished, gpu->stream), "record an event") &&
           cv_cuda_wait(gpu, gpu->finished);
}

void cv_cuda_launch(cv_cuda *gpu, cv_kernel_id kernel, int64_t blocks, int slices, void *args)
{
    if (gpu->error.status || !blocks || !slices)
        return;
    dim3 grid = {(unsigned)cv_min(blocks, MOST_BLOCKS), (unsigned)slices, 1}, block = {CV_THREADS, 1, 1};
    cv_cuda_start_clock(gpu);
    cv_cuda_check(gpu, cudaLaunchKernel(cv_cuda_kernel(kernel), grid, block, &args, 0, gpu->stream), "launch a kernel");
    cv_cuda_stop_clock(gpu, cv_cuda_kernel_name(kernel));
}

static void copy(cv_backend *backend, void *to, const void *from, size_t bytes)
{
    cv_cuda *gpu = (cv_cuda *)backend;
    if (bytes && !gpu->error.status)
        cv_cuda_check(gpu, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, gpu->stream), "copy");
}

static void add(cv_backend *backend, void *to, const void *from, size_t bytes, cv_dtype dtype)
{
    cv_add_args args = {to, from, (int64_t)(bytes / cv_dtype_size(dtype)), dtype == CV_F64};
    cv_cuda_launch((cv_cuda *)backend, CV_KERNEL_ADD, cv_blocks_for(args.count), 1, &args);
}

static void step(cv_backend *backend, const cv_step_job *job)
{
    enum { UPDATE_BLOCKS = 128 };
    cv_cuda *gpu = (cv_cuda *)backend;
    if (job->span_count > gpu->square_spans) {
        cv_cuda_release(backend, gpu->squares, sizeof(double) * CV_NORM_PIECES * gpu->square_spans);
        gpu->square_spans = job->span_count;
        gpu->squares = cv_cuda_alloc(backend, sizeof(double) * CV_NORM_PIECES * gpu->square_spans, &gpu->error);
    }
    cv_step_args args = {*job, gpu->squares};
    cv_cuda_launch(gpu, CV_KERNEL_SQUARES, CV_NORM_PIECES, job->span_count, &args);
    cv_cuda_launch(gpu, CV_KERNEL_DECIDE, 1, 1, &args);
    cv_cuda_launch(gpu, CV_KERNEL_UPDATE, cv_min(UPDATE_BLOCKS, cv_blocks_for(job->longest_span / 2)), job->span_count,
                   &args);
}

static void hand_over(cv_cuda *gpu, cudaStream_t from, cudaStream_t to)
{
    if (cv_cuda_check(gpu, cudaEventRecord(gpu->handed_over, from), "record an event"))
        cv_cuda_check(gpu, cudaStreamWaitEvent(to, gpu->handed_over, 0), "order its streams");
}

static void switch_queue(cv_backend *backend, cv_queue_move move)
{
    cv_cuda *gpu = (cv_cuda *)backend;
    if (move == CV_BRANCH)
        hand_over(gpu, gpu->main_stream, gpu->side_stream);
    if (move == CV_JOIN && gpu->has_side_work)
        hand_over(gpu, gpu->side_stream, gpu->main_stream);
    gpu->has_side_work = move != CV_JOIN;
    backend->queue = gpu->stream = move == CV_BRANCH ? gpu->side_stream : gpu->main_stream;
}

static bool open_streams(cv_cuda *gpu)
{
    cv_cuda_check(gpu, cudaStreamCreateWithFlags(&gpu->main_stream, cudaStreamNonBlocking), "make a stream");
    cv_cuda_check(gpu, cudaStreamCreateWithFlags(&gpu->side_stream, cudaStreamNonBlocking), "make a stream");
    cv_cuda_check(gpu, cudaEventCreateWithFlags(&gpu->finished, cudaEventDisableTiming), "make an event");
    gpu->base.queue = gpu->stream = gpu->main_stream;
    return cv_cuda_check(gpu, cudaEventCreateWithFlags(&gpu->handed_over, cudaEventDisableTiming), "make an event");
}

/* After an error the device may never finish, and freeing would wait for it. The process is about to end anyway. */
static void close_cuda(cv_backend *backend)
{
    cv_cuda *gpu = (cv_cuda *)backend;
    if (cv_cuda_finish(gpu)) {
        cudnnDestroy(gpu->cudnn);
        cublasDestroy(gpu->cublas);
        void *buffers[] = {gpu->workspace, gpu->scratch, gpu->squares, gpu->rows};
        for (int i = 0; i < CV_COUNT(buffers); i++)
            cudaFree(buffers[i]);
        cv_cuda_close_bays(gpu);
        for (int i = 0; i < CV_COUNT(gpu->clock); i++)
            if (gpu->clock[i])
                cudaEventDestroy(gpu->clock[i]);
        cudaEventDestroy(gpu->finished);
        cudaEventDestroy(gpu->handed_over);
        cudaStreamDestroy(gpu->side_stream);
        cudaStreamDestroy(gpu->main_stream);
    }
    free(gpu->host_rows);
    free(gpu);
}

static const cv_backend_ops cuda_ops = {
    .tile_bytes = (size_t)1 << 60, /* a tile is a whole slice */
    .bucket_bytes = 256 << 10,
    .steps_between_checks = 32,
    .close = close_cuda,
    .status = cv_cuda_status,
    .alloc = cv_cuda_alloc,
    .release = cv_cuda_release,
    .upload = cv_cuda_upload,
    .download = cv_cuda_download,
    .copy = copy,
    .add = add,
    .plan = cv_cuda_plan,
    .run = cv_cuda_run,
    .drop = cv_cuda_drop,
    .switch_queue = switch_queue,
    .step = step,
};

static void note_version(cv_library *library, const char *name, long version)
{
    library->name = name;
    snprintf(library->version, sizeof library->version, "%ld", version);
}

static bool describe(cv_cuda *gpu, int ordinal)
{
    struct cudaDeviceProp device = {0};
    int runtime = 0, driver = 0, cublas = 0, cufft = 0;
    if (!cv_cuda_check(gpu, cudaGetDeviceProperties(&device, ordinal), "describe the device") ||
        !cv_cuda_check(gpu, cudaRuntimeGetVersion(&runtime), "give its version") ||
        !cv_cuda_check(gpu, cudaDriverGetVersion(&driver), "give the driver's version") ||
        !cv_cuda_check_library(gpu, cublasGetVersion(gpu->cublas, &cublas), "cuBLAS", "give its version") ||
        !cv_cuda_check_library(gpu, cufftGetVersion(&cufft), "cuFFT", "give its version"))
        return false;
    snprintf(gpu->base.model, sizeof gpu->base.model, "%.70s, %d SMs", device.name, device.multiProcessorCount);
    snprintf(gpu->base.instruction_set, sizeof gpu->base.instruction_set, "sm_%d",
             (device.major * 10 + device.minor) % 1000);
    gpu->base.identity = cv_hash_add((cv_hash){0}, &device.uuid, sizeof device.uuid);
    note_version(&gpu->base.libraries[0], "cuda", runtime);
    note_version(&gpu->base.libraries[1], "cudnn", (long)cudnnGetVersion());
    note_version(&gpu->base.libraries[2], "cublas", cublas);
    note_version(&gpu->base.libraries[3], "cufft", cufft);
    note_version(&gpu->base.libraries[4], "driver", driver);
    return true;
}

/* Setting cuBLAS's stream discards its workspace, so that comes second. */
static bool open_libraries(cv_cuda *gpu)
{
    gpu->workspace = cv_cuda_alloc(&gpu->base, CV_WORKSPACE_BYTES, &gpu->error);
    return gpu->workspace && cv_cuda_check_library(gpu, cublasCreate(&gpu->cublas), "cuBLAS", "start") &&
           cv_cuda_check_library(gpu, cublasSetStream(gpu->cublas, gpu->stream), "cuBLAS", "take a stream") &&
           cv_cuda_check_library(gpu, cublasSetWorkspace(gpu->cublas, gpu->workspace, CV_WORKSPACE_BYTES), "cuBLAS",
                                 "take a workspace") &&
           cv_cuda_check_library(gpu, cublasSetMathMode(gpu->cublas, CUBLAS_DEFAULT_MATH), "cuBLAS", "set its mode") &&
           cv_cuda_check_library(gpu, cublasSetAtomicsMode(gpu->cublas, CUBLAS_ATOMICS_NOT_ALLOWED), "cuBLAS",
                                 "set its mode") &&
           cv_cuda_check_library(gpu, cudnnCreate(&gpu->cudnn), "cuDNN", "start") &&
           cv_cuda_check_library(gpu, cudnnSetStream(gpu->cudnn, gpu->stream), "cuDNN", "take a stream");
}

cv_backend *cv_cuda_open(const cv_backend_settings *settings, cv_error *err)
{
    int ordinal = cv_cuda_choose_device(settings->local_rank, err);
    cv_cuda *gpu = ordinal >= 0 ? cv_alloc(1, sizeof *gpu, err) : NULL;
    if (!gpu)
        return NULL;
    gpu->settings = *settings;
    gpu->base = (cv_backend){.ops = &cuda_ops, .threads = 1, .deterministic = settings->deterministic};
    snprintf(gpu->base.device, sizeof gpu->base.device, "cuda:%d", ordinal);
    if (cv_cuda_check(gpu, cudaSetDevice(ordinal), "select the device") && open_streams(gpu) &&
        cv_cuda_open_bays(gpu) && open_libraries(gpu) && describe(gpu, ordinal)) {
        gpu->rows = cv_cuda_alloc(&gpu->base, CV_MAX_SLICES * sizeof(int64_t), &gpu->error);
        gpu->host_rows = cv_alloc(CV_MAX_SLICES, sizeof(int64_t), &gpu->error);
    }
    if (cv_cuda_status(&gpu->base, err))
        return &gpu->base;
    close_cuda(&gpu->base);
    return NULL;
}
