/* What a primitive's CUDA launcher is, and what it is given. Both C and CUDA C++ include this.
 *
 * A kernel takes one struct, and works on all of a rank's slices in one launch: the slice is the grid's y. No sum may
 * depend on the grid, or use atomics. */
#ifndef CV_DEVICE_CUDA_LAUNCHER_H
#define CV_DEVICE_CUDA_LAUNCHER_H

#ifdef __cplusplus
extern "C" {
#endif

#include "base/common.h"
#include "device/call.h"

enum { CV_THREADS = 256 }; /* in every block */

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

/* A call's operands, as kernels see them. */
typedef struct {
    const int64_t *rows; /* by slice, in the device's memory; NULL for shared work, which has one row */
    cv_place in[CV_MAX_INPUTS];
    cv_place out[CV_MAX_OUTPUTS];

    /* Of the first input and the first output. */
    int64_t in_count, out_count; /* elements in one row */
    int parts;                   /* floats in an element of the input */
    bool in_is_shared;
    bool out_is_partial, out_is_double;
} cv_cuda_operands;

/* A call, on all of a rank's slices. */
typedef struct {
    cv_cuda *gpu;
    const cv_call *call;
    cv_cuda_operands operands;
    int slices;
    int64_t max_rows; /* of a slice */

    cv_place scratch; /* if its launcher has `scratch_bytes` */
    void *handle;     /* if it has a `library` */
    void **plans;     /* if it has `prepare`: the library's, by row count */
} cv_cuda_call;

/* Only `launch` is required, or `launch_chain` in its place. They may be captured in a graph, so they only queue work.
 * An error is left in the back end. */
typedef struct {
    void (*launch)(const cv_cuda_call *call);

    /* Of elementwise primitives that share a launcher: does neighbouring calls in one kernel. They give equally many
     * elements, and it is safe for a thread to take one element through them all. */
    void (*launch_chain)(const cv_cuda_call *calls, int count);
    int longest_chain;

    size_t (*scratch_bytes)(const cv_call *call, int64_t max_rows); /* for each slice */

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
