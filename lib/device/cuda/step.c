/* Here the grid's y is a span, and not a slice. The rate and the other numbers that change from step to step go up with
 * the step's batch. */
#include "device/cuda/step.h"
#include "device/chunks.h"
#include "device/cuda/memory.h"
#include "device/cuda/queue/backlog.h"
#include "device/cuda/queue/launch.h"

enum { MOST_UPDATE_BLOCKS = 1024 }; /* for one span */

/* All of a step that its launches depend on. */
typedef struct {
    int rule, span_count;
    int norm_chunks, update_blocks;
} step_shape;

static void launch_step(cv_cuda *gpu, const void *data)
{
    const step_shape *shape = data;
    const cv_norm_args norm = {
        .call = gpu->step_call,
        .squares = (double *)gpu->squares.data,
        .counter = (unsigned *)gpu->counters.data,
    };
    cv_cuda_launch(gpu, cv_cuda_norm_kernel, shape->norm_chunks, (int)cv_max(shape->span_count, 1), &norm, sizeof norm);
    cv_cuda_launch(gpu, gpu->set->updates[shape->rule], shape->update_blocks, shape->span_count, &norm.call,
                   sizeof norm.call);
}

void cv_cuda_step(cv_backend *backend, const cv_step_call *call)
{
    cv_cuda *gpu = (cv_cuda *)backend;
    if (!cv_cuda_has_its_memory(gpu))
        return;
    if (call->rule < 0 || call->rule >= gpu->set->update_count) {
        cv_fail(&gpu->error, "the CUDA back end has no update rule for the optimizer %s", call->optimizer);
        return;
    }

    /* In an update, a thread takes two floats at a time. */
    const step_shape shape = {
        .rule = call->rule,
        .span_count = call->span_count,
        .norm_chunks = (int)cv_min(CV_MAX_CHUNKS, 1 + call->longest_span / CV_CHUNK_FLOATS),
        .update_blocks = (int)cv_min(MOST_UPDATE_BLOCKS, cv_blocks_for(call->longest_span / 2)),
    };
    cv_cuda_reserve(gpu, &gpu->squares, sizeof(double) * shape.norm_chunks * cv_max(shape.span_count, 1));
    cv_cuda_reserve(gpu, &gpu->counters, sizeof(unsigned));
    if (!cv_cuda_has_its_memory(gpu))
        return;

    cv_cuda_defer_upload(gpu, gpu->step_call, call, sizeof *call, true);
    cv_cuda_defer(gpu, launch_step, &shape, sizeof shape);
    cv_cuda_flush(gpu);
}

static void launch_average(cv_cuda *gpu, const void *data)
{
    const cv_average_args *args = data;
    cv_cuda_launch(gpu, cv_cuda_average_kernel, cv_blocks_for(args->count), 1, args, sizeof *args);
}

/* It follows a step, and so is a backlog of its own, which needs no graph. */
void cv_cuda_average(cv_backend *backend, float *averages, const float *weights, int64_t count, float decay)
{
    cv_cuda *gpu = (cv_cuda *)backend;
    if (!cv_cuda_has_its_memory(gpu))
        return;

    const cv_average_args args = {.averages = averages, .weights = weights, .count = count, .decay = decay};
    cv_cuda_defer(gpu, launch_average, &args, sizeof args);
    cv_cuda_flush(gpu);
}
