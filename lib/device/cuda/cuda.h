/* The inside of the CUDA back end. Work is queued on streams, and the first error is kept for whoever next asks. */
#ifndef CV_CUDA_H
#define CV_CUDA_H

#include "device/backend.h"
#include "device/cuda/kernels.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cudnn.h>

/* A constant, and not a share of free memory, because it bears on which engine is chosen. */
enum { CV_WORKSPACE_BYTES = 256 << 20 };

/* Input goes from pinned memory to `landing` on a stream of its own, while the last batch is being computed. */
typedef struct {
    char *pinned, *landing;
    cudaEvent_t consumed;
} cv_bay;

typedef struct {
    cv_backend base;
    cv_backend_settings settings;
    cv_error error;
    cudaStream_t stream; /* the main one, or for a while the side one */
    cudaStream_t main_stream, side_stream, upload_stream;
    cudaEvent_t arrived, finished, handed_over;
    cudaEvent_t clock[2]; /* made when a kernel is first timed */
    bool has_side_work;
    cv_bay bays[2];
    int bay;
    size_t bay_used;
    bool has_run; /* since the last upload */
    cublasHandle_t cublas;
    cudnnHandle_t cudnn;
    char *workspace; /* the libraries' */
    char *scratch;   /* local values and the calls' own, for all slices */
    size_t scratch_bytes, allocated;
    unsigned scratch_version;
    double *squares;
    int square_spans;
    int64_t *rows, *host_rows; /* the latest run's */
} cv_cuda;

/* These return false, and keep the error, if the status is bad or an earlier one was. */
bool cv_cuda_check(cv_cuda *gpu, cudaError_t status, const char *action);
bool cv_cuda_check_library(cv_cuda *gpu, int status, const char *library, const char *action);
/* Waits for an event, but no longer than the timeout, and not for a peer that is lost. */
bool cv_cuda_wait(cv_cuda *gpu, cudaEvent_t event);
bool cv_cuda_finish(cv_cuda *gpu);
bool cv_cuda_status(cv_backend *backend, cv_error *err);
void cv_cuda_launch(cv_cuda *gpu, cv_kernel_id kernel, int64_t blocks, int slices, void *args);
/* These go around a launch or a library's call. They do nothing unless the back end has `kernel_times`. */
void cv_cuda_start_clock(cv_cuda *gpu);
void cv_cuda_stop_clock(cv_cuda *gpu, const char *name);
static inline int64_t cv_blocks_for(int64_t items)
{
    return cv_ceil_div(items, CV_THREADS);
}

/* CUDA's number for a GPU that this build can use; those take turns by `index`. -1 if there is none. */
int cv_cuda_choose_device(int index, cv_error *err);

void *cv_cuda_alloc(cv_backend *backend, size_t bytes, cv_error *err);
void cv_cuda_release(cv_backend *backend, void *data, size_t bytes);
void cv_cuda_upload(cv_backend *backend, void *to, const void *from, size_t bytes);
void cv_cuda_download(cv_backend *backend, void *to, const void *from, size_t bytes);
bool cv_cuda_open_bays(cv_cuda *gpu);
void cv_cuda_close_bays(cv_cuda *gpu);

cv_plan *cv_cuda_plan(cv_backend *backend, const cv_segment *segment, cv_error *err);
bool cv_cuda_run(cv_backend *backend, cv_plan *task, const int64_t *rows, cv_error *err);
void cv_cuda_drop(cv_backend *backend, cv_plan *task);

/* A call that a library does, one slice at a time: given all of a rank's slices at once, it would choose its kernel
 * by how many the rank has. `plans` has one for each row count that has been seen. */
typedef struct {
    cv_cuda *gpu;
    const cv_call *call;
    cv_call_args args;
    cv_place scratch;
    int slices;
    int64_t max_rows;
    struct cv_library_plan **plans;
} cv_library_call;

typedef struct {
    size_t (*scratch_bytes)(const cv_call *call, int64_t max_rows); /* for each slice */
    /* Makes the plan for this many rows, if there is none. Never called during a capture. */
    void (*prepare)(cv_library_call *call, int64_t rows);
    void (*run)(const cv_library_call *call);
    void (*drop)(struct cv_library_plan *plan);
} cv_library_ops;
extern const cv_library_ops cv_cudnn_ops, cv_cublas_ops, cv_cublas_batched_ops, cv_cufft_ops;

static inline char *cv_place_of(cv_place place, int slice)
{
    return place.data + slice * place.stride;
}
static inline int64_t cv_rows_of(const cv_library_call *call, int slice)
{
    return call->args.rows ? call->gpu->host_rows[slice] : 1;
}

#endif
