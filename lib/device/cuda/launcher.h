/* What a primitive's CUDA launcher is, and what it is given. Both C and CUDA C++ include this.
 *
 * A kernel takes one struct, and works on all of a rank's slices in one launch: the slice is the grid's y. It gives the
 * bits of the primitive's definition, whatever the grid. */
#ifndef CV_DEVICE_CUDA_LAUNCHER_H
#define CV_DEVICE_CUDA_LAUNCHER_H

#ifdef __cplusplus
extern "C" {
#endif

#include "base/common.h"
#include "base/memory.h"
#include "device/call.h"

enum {
    CV_THREADS = 256,             /* in every block */
    CV_MOST_NUMBERS = 2000000000, /* in a slice's part of one operand, so that an int can count them */
    CV_MOST_ARG_BYTES = 4096,     /* of a kernel */
};

static inline int64_t cv_blocks_for(int64_t items)
{
    return cv_ceil_div(items, CV_THREADS);
}

typedef struct cv_cuda cv_cuda;
typedef struct cv_cuda_library cv_cuda_library;

typedef struct {
    const void *address;
    const char *name; /* under which `cvtrain bench` adds up its time; kernels may share one */
} cv_cuda_kernel;

/* Where an operand is in the device's memory. */
typedef struct {
    char *data;    /* for the rank's first slice; NULL if there is no such operand */
    size_t stride; /* bytes from slice to slice; 0 for a shared value */
} cv_place;

static inline char *cv_place_of(cv_place place, int slice)
{
    return place.data + slice * place.stride;
}

/* Kernels read the row counts from the device's memory, so one captured graph serves batches of any size. */
typedef struct {
    const int *samples; /* by slice; NULL where there is just one row */
    int per_sample;
} cv_row_counts;

/* A call's operands, as kernels see them. */
typedef struct {
    cv_row_counts rows;
    cv_place in[CV_MAX_INPUTS];
    cv_place out[CV_MAX_OUTPUTS];

    /* Of the first input and the first output. */
    int in_count, out_count; /* elements in one row */
    int parts;               /* floats in an element of the input */
    bool in_is_shared;
    bool out_is_partial, out_is_double;
} cv_cuda_operands;

/* A call, on all of a rank's slices. */
typedef struct {
    cv_cuda *gpu;
    const cv_call *call;
    int index; /* in its segment */
    int slices;
    int multiprocessors;       /* of the GPU */
    int64_t max_rows;          /* of a slice */
    cv_cuda_operands operands; /* their places are known only at a launch */

    /* The launcher's `plan` may set these. The first two are for each slice. */
    size_t scratch_bytes;
    int64_t counter_count;  /* see kernels/sums.cuh */
    size_t workspace_bytes; /* for all slices together */
    void *table;            /* one block, which the back end copies to the device, and frees */
    size_t table_bytes;

    /* Where those are on the device. */
    cv_place scratch, counters;
    char *workspace, *device_table;

    void *handle; /* if its launcher has a `library` */
    void **plans; /* if it has `prepare`: the library's, by row count */
} cv_cuda_call;

static inline void *cv_cuda_alloc_table(cv_cuda_call *call, size_t bytes, cv_error *err)
{
    call->table = cv_alloc(1, bytes, err);
    call->table_bytes = bytes;
    return call->table;
}

/* Only `launch` is required, or `launch_chain` in its place. They may be captured in a graph, so they only queue work.
 * An error is left in the back end. */
typedef struct cv_cuda_launcher {
    /* A primitive's row names its first launcher. A call that this one does not accept is offered to the next. */
    bool (*accepts)(const cv_cuda_call *call);
    const struct cv_cuda_launcher *otherwise;

    bool (*plan)(cv_cuda_call *call, cv_error *err);
    void (*launch)(const cv_cuda_call *call);

    /* Of elementwise calls whose launchers share this function: does neighbours in one kernel. They give equally many
     * elements, and it is safe for a thread to take one element through them all. */
    void (*launch_chain)(const cv_cuda_call *calls, int count);
    int longest_chain;

    /* A library is given one slice at a time: given all of a rank's at once, it would choose its kernel by how many
     * the rank has. */
    const cv_cuda_library *library;
    /* Makes `plans[rows]`, the first time that a slice has so many. Never called during a capture. */
    void (*prepare)(cv_cuda_call *call, int64_t rows);
    void (*drop)(void *plan);
} cv_cuda_launcher;

#ifdef __cplusplus
}
#endif

#endif
