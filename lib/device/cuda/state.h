/* The CUDA back end's own struct. The first error is kept for whoever next asks.
 *
 * Work reaches the device in three steps, all in queue/:
 *
 *   backlog   what the back end is asked for is only noted, until the step ends or something must wait for it
 *   graphs    a backlog that has come before is replayed as one CUDA graph, after one upload
 *   launch    otherwise its kernels are launched, with small neighbours joined */
#ifndef CV_DEVICE_CUDA_STATE_H
#define CV_DEVICE_CUDA_STATE_H

#include "base/memory.h"
#include "device/backend.h"
#include "device/cuda/kernel_set.h"
#include "device/cuda/kernels/builtins.h"

#include <cuda_runtime_api.h>

/* Device memory that moves when it grows. */
typedef struct {
    char *data;
    size_t bytes;
} cv_device_buffer;

typedef struct {
    char *host;
    char *landing;        /* on the device, for a large upload */
    cudaEvent_t consumed; /* the compute stream has copied all of it to the inbox */
} cv_pinned_buffer;

enum { CV_MOST_PIECES = 1024 }; /* of one upload */

/* Two pinned buffers take turns, an upload at a time. */
typedef struct {
    cudaStream_t stream;
    cudaEvent_t arrived;
    cv_pinned_buffer buffers[2];
    char *inbox; /* on the device: where the unpacking finds an upload */

    /* The upload that is being packed. */
    int current;
    size_t used_bytes;
    cv_move pieces[CV_MOST_PIECES];
    int piece_count;
} cv_uploads;

typedef struct {
    char *commands;
    size_t bytes, room;
    bool is_worth_a_graph;
} cv_backlog;

typedef struct {
    cv_hash key;
    cudaGraphExec_t graph; /* NULL if the key has come only once */
} cv_known_graph;

typedef struct {
    cv_known_graph *known;
    int count, latest;
    cv_arena arena;
} cv_graphs;

/* Launches that wait for neighbours to join them. The moves come after the series. */
typedef struct {
    cv_series series;
    int series_slices;
    cv_moves_args moves;
} cv_held_launches;

struct cv_cuda {
    cv_backend base;
    cv_backend_settings settings;
    const cv_cuda_kernel_set *set;
    int multiprocessors;
    cv_error error;

    cudaStream_t stream; /* the compute stream: the main one, or for a while the side one */
    cudaStream_t main_stream, side_stream;
    bool has_side_work;
    cudaEvent_t finished, handed_over;
    cudaEvent_t clock_started, clock_stopped; /* made when a kernel is first timed */

    cv_uploads uploads;
    cv_backlog backlog;
    cv_graphs graphs;
    cv_held_launches held;

    /* See memory.c. */
    size_t allocated_bytes, most_bytes, available_bytes;
    bool is_short_of_memory;

    /* Plans share these. The scratch has local values and the calls' own scratch, for all slices. */
    cv_device_buffer scratch, counters, workspace;
    void *handles[CV_MAX_LIBRARIES]; /* in the order of the set's libraries */

    /* What changes from step to step is in the device's memory, and not in a graph. */
    int *rows; /* each slice's count of samples in the latest run */
    int host_rows[CV_MAX_SLICES];
    cv_step_call *step_call;
    cv_device_buffer squares; /* of the gradient, by span and chunk */
};

#endif
