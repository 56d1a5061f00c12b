/* A plan runs call by call over all the slices, with a chain of neighbouring elementwise calls in one kernel. */
#include "device/cuda/run.h"
#include "device/chains.h"
#include "device/cuda/memory.h"
#include "device/cuda/plan.h"
#include "device/cuda/queue/backlog.h"
#include "device/cuda/queue/launch.h"
#include "device/cuda/status.h"

#include <assert.h>
#include <string.h>

/* A longer loop replays one graph again and again, so its graphs do not grow with its length. */
enum { TURNS_IN_A_GRAPH = 32 };

/* Plans. */

static int chain_length(const cv_plan *plan, int first)
{
    const cv_cuda_launcher *launcher = plan->launchers[first];
    int longest = (int)cv_min(launcher->longest_chain, plan->segment.call_count - first);

    int candidates = 1;
    while (candidates < longest && plan->launchers[first + candidates]->launch_chain == launcher->launch_chain)
        candidates++;
    return cv_chain_length(&plan->segment, first, candidates);
}

/* Returns how many calls it took. */
static int launch_from(const cv_plan *plan, int first)
{
    const cv_cuda_launcher *launcher = plan->launchers[first];
    if (!launcher->launch_chain) {
        launcher->launch(&plan->calls[first]);
        return 1;
    }

    int length = chain_length(plan, first);
    launcher->launch_chain(&plan->calls[first], length);
    return length;
}

typedef struct {
    cv_plan *plan;
    cv_hash library_rows; /* a graph freezes the row counts that libraries are given */
} plan_run;

static void launch_plan(cv_cuda *gpu, const void *data)
{
    cv_plan *plan = ((const plan_run *)data)->plan;
    cv_cuda_place_calls(plan);

    /* Plans cut the scratch into slices in their own ways, so one's slices must not overtake another's. */
    if (plan->slices > 1)
        cv_cuda_launch_held(gpu);

    int next = 0;
    while (next < plan->segment.call_count && !gpu->error.status)
        next += launch_from(plan, next);
}

static void set_row_counts(cv_cuda *gpu, const int64_t *rows, int slices)
{
    int same = 0;
    while (same < slices && gpu->host_rows[same] == rows[same])
        same++;
    if (same == slices)
        return;

    /* Libraries' calls in the backlog still need the old ones. */
    if (gpu->backlog.bytes > 0)
        cv_cuda_flush(gpu);
    for (int slice = 0; slice < slices; slice++)
        gpu->host_rows[slice] = (int)rows[slice];
    cv_cuda_upload(&gpu->base, gpu->rows, gpu->host_rows, slices * sizeof(int));
}

bool cv_cuda_run(cv_backend *backend, cv_plan *plan, const int64_t *rows, cv_error *err)
{
    cv_cuda *gpu = plan->gpu;
    if (!cv_cuda_has_its_memory(gpu) || plan->slices == 0)
        return cv_cuda_status(backend, err);

    plan_run run = {.plan = plan};
    if (plan->segment.per_slice)
        set_row_counts(gpu, rows, plan->slices);
    if (plan->segment.per_slice && plan->calls_libraries) {
        run.library_rows = cv_hash_add(run.library_rows, rows, plan->slices * sizeof *rows);
        for (int slice = 0; slice < plan->slices; slice++)
            cv_cuda_prepare(plan, rows[slice]);
    }

    for (int32_t turn = 1; turn <= cv_segment_turns(&plan->segment) && cv_cuda_has_its_memory(gpu); turn++) {
        cv_cuda_defer(gpu, launch_plan, &run, sizeof run);
        gpu->backlog.is_worth_a_graph = true;
        if (turn % TURNS_IN_A_GRAPH == 0)
            cv_cuda_flush(gpu);
    }
    return cv_cuda_status(backend, err);
}

/* Sums. */

static void launch_move(cv_cuda *gpu, const void *data)
{
    cv_cuda_move(gpu, *(const cv_move *)data);
}

void cv_cuda_add(cv_backend *backend, void *to, const void *from, size_t bytes, cv_dtype dtype)
{
    assert(dtype == CV_F32 || dtype == CV_F64);

    const cv_move_kind kind = dtype == CV_F64 ? CV_ADD_DOUBLES : CV_ADD_FLOATS;
    const cv_move move = {.to = to, .from = from, .bytes = bytes, .kind = kind};
    cv_cuda_defer((cv_cuda *)backend, launch_move, &move, sizeof move);
}

static size_t used_bytes(const cv_tree_sum *sum)
{
    return offsetof(cv_tree_sum, terms) + sum->count * sizeof(cv_tree_term);
}

static void launch_tree(cv_cuda *gpu, const void *data)
{
    cv_tree_sum sum = {0};
    memcpy(&sum, data, used_bytes(data));

    const size_t numbers = sum.double_bytes / sizeof(double) + (sum.bytes - sum.double_bytes) / sizeof(float);
    cv_cuda_launch(gpu, cv_cuda_tree_kernel, cv_blocks_for((int64_t)numbers), 1, &sum, used_bytes(&sum));
}

void cv_cuda_add_tree(cv_backend *backend, const cv_tree_sum *sum)
{
    cv_cuda_defer((cv_cuda *)backend, launch_tree, sum, used_bytes(sum));
}
