/* Choosing a cuDNN engine for one convolution, by the graph API. This needs no GPU if given a device's profile. */
#ifndef CV_OPS_CONV_CUDA_ENGINES_H
#define CV_OPS_CONV_CUDA_ENGINES_H

#include "base/memory.h"
#include "ops/conv/window.h"
#include "ops/list.h"

#include <cudnn.h>

enum { CV_X_ID = 1, CV_FILTER_ID, CV_Y_ID };

typedef struct {
    cv_op_kind kind;
    const cv_window *window;
    int parts;
    int64_t rows;
    bool deterministic, allows_tf32;
    cudnnHandle_t handle;
    const char *profile; /* JSON, in place of a handle */
    /* If set, engines are timed with this and the fastest is taken; otherwise the first. Negative on failure. */
    double (*time)(void *context, cudnnBackendDescriptor_t plan, size_t workspace_bytes);
    void *context;
} cv_engine_request;

typedef struct {
    cudnnBackendDescriptor_t plan;
    bool uses_tensor_cores, is_nondeterministic;
    size_t workspace_bytes;
    bool is_a_last_resort;           /* a better one wanted too much workspace, or this is from the list of fallbacks */
    char name[160];                  /* the engine's index and its knobs */
    cudnnBackendDescriptor_t *parts; /* all that was made, which the plan may refer to */
    int part_count;
    cv_arena arena;
} cv_engine;

/* Of x, the filter and y. */
void cv_engine_operand_bytes(const cv_engine_request *request, size_t bytes[3]);

/* Call cv_engine_drop whether or not this succeeds. */
bool cv_engine_choose(cv_engine *engine, const cv_engine_request *request, cv_error *err);
void cv_engine_drop(cv_engine *engine);
bool cv_engine_execute(cudnnHandle_t handle, cudnnBackendDescriptor_t plan, void *const data[3], void *workspace,
                       cv_error *err);

#endif
