/* Making a segment ready to run on a GPU: each call's launcher, its memory, and its library's plans. */
#ifndef CV_DEVICE_CUDA_PLAN_H
#define CV_DEVICE_CUDA_PLAN_H

#include "base/memory.h"
#include "device/cuda/state.h"

struct cv_plan {
    cv_cuda *gpu;
    cv_segment segment;
    int slices; /* 1 for shared work */
    bool calls_libraries;

    /* By call. */
    const cv_cuda_launcher **launchers;
    cv_cuda_call *calls;

    /* For a slice. Calls run one after another, so they share these. */
    size_t scratch_stride; /* its local values, and then room for any one call */
    size_t counters_stride;

    cv_arena arena;
};

/* As in cv_backend_ops. */
cv_plan *cv_cuda_plan(cv_backend *backend, const cv_segment *segment, cv_error *err);
void cv_cuda_drop(cv_backend *backend, cv_plan *plan);
bool cv_cuda_accepts_fused(const cv_backend *backend, const cv_call *call);

/* Gives the calls their addresses, some of which move when another plan makes the scratch grow. */
void cv_cuda_place_calls(cv_plan *plan);
/* Has the libraries plan for a slice of so many samples, unless they have. */
void cv_cuda_prepare(cv_plan *plan, int64_t samples);

#endif
