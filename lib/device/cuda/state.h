/* The CUDA back end's own struct. Work is queued on streams, and the first error is kept for whoever next asks. */
#ifndef CV_DEVICE_CUDA_STATE_H
#define CV_DEVICE_CUDA_STATE_H

#include "device/backend.h"
#include "device/cuda/kernel_set.h"

#include <cuda_runtime_api.h>

/* A constant, and not a share of free memory, because it bears on which kernel a library chooses. */
enum { CV_WORKSPACE_BYTES = 256 << 20 };

/* An upload goes from `host` to `device` on a stream of its own, while the last batch is still being computed. The
 * compute stream then copies it to its place. */
typedef struct {
    char *host;
    char *device;
    cudaEvent_t consumed; /* the compute stream has copied all of it out */
} cv_pinned_buffer;

/* Two buffers take turns, a batch at a time. */
typedef struct {
    cudaStream_t stream;
    cudaEvent_t arrived;
    cv_pinned_buffer buffers[2];
    int current;
    size_t used_bytes;      /* of the current one */
    bool batch_is_complete; /* something has run since the last upload */
} cv_uploads;

struct cv_cuda {
    cv_backend base;
    cv_backend_settings settings;
    const cv_cuda_kernel_set *set;
    cv_error error;

    cudaStream_t stream; /* the compute stream: the main one, or for a while the side one */
    cudaStream_t main_stream, side_stream;
    bool has_side_work;
    cudaEvent_t finished, handed_over;
    cudaEvent_t clock_started, clock_stopped; /* made when a kernel is first timed */
    cv_uploads uploads;

    void *handles[CV_MAX_LIBRARIES]; /* in the order of the set's libraries */
    char *workspace;                 /* the libraries' */
    size_t allocated_bytes;

    /* Local values and the calls' own scratch, for all slices. Plans share it, and it moves when it grows. */
    char *scratch;
    size_t scratch_bytes;
    unsigned scratch_version;

    /* The pieces of the gradient's squared norm. */
    double *squares;
    size_t squares_bytes;

    /* Each slice's row count in the latest run, on the device and on the host. */
    int64_t *rows;
    int64_t *host_rows;
};

#endif
