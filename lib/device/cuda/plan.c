#include "device/cuda/plan.h"
#include "device/cuda/libraries.h"
#include "device/cuda/memory.h"
#include "device/cuda/queue/backlog.h"
#include "device/cuda/queue/graphs.h"
#include "device/cuda/status.h"

#include <assert.h>
#include <stdlib.h>

/* Launchers. */

static const cv_cuda_launcher *first_launcher(const cv_cuda_kernel_set *set, const cv_call *call)
{
    int primitive = call->op->primitive;
    if (primitive < 0 || primitive >= set->launcher_count)
        return NULL;

    const cv_cuda_launcher *launcher = set->launchers[primitive];
    bool can_launch = launcher && (launcher->launch || launcher->launch_chain);
    return can_launch ? launcher : NULL;
}

static const cv_cuda_launcher *choose_launcher(const cv_cuda_call *call)
{
    const cv_cuda_launcher *launcher = first_launcher(call->gpu->set, call->call);
    while (launcher && launcher->accepts && !launcher->accepts(call))
        launcher = launcher->otherwise;
    return launcher;
}

bool cv_cuda_accepts_fused(const cv_backend *backend, const cv_call *call)
{
    return first_launcher(((const cv_cuda *)backend)->set, call) != NULL;
}

/* Operands. */

static bool check_size(const cv_cuda_call *call, const cv_type *type, cv_error *err)
{
    const double rows = type->scope == CV_ROWS ? (double)call->max_rows : 1;
    const double numbers = rows * (double)cv_shape_count(type->shape) * cv_dtype_parts(type->dtype);
    if (numbers <= CV_MOST_NUMBERS)
        return true;

    call->gpu->base.failed_layer = call->call->layer + 1;
    return cv_refuse(err, "a value has %.3g numbers in one slice, and the most on a GPU is %.3g; raise trainer.slices",
                     numbers, (double)CV_MOST_NUMBERS);
}

static bool check_sizes(const cv_cuda_call *call, cv_error *err)
{
    for (int i = 0; i < call->call->input_count; i++)
        if (!check_size(call, &call->call->in[i].type, err))
            return false;
    for (int i = 0; i < call->call->output_count; i++)
        if (!check_size(call, &call->call->out[i].type, err))
            return false;
    return true;
}

static cv_cuda_operands describe_operands(const cv_plan *plan, const cv_call *call)
{
    const cv_type *in = &call->in[0].type;
    const cv_type *out = &call->out[0].type;
    return (cv_cuda_operands){
        .rows = {.samples = plan->segment.per_slice ? plan->gpu->rows : NULL, .per_sample = (int)cv_call_rows(call, 1)},
        .in_count = (int)cv_shape_count(in->shape),
        .out_count = (int)cv_shape_count(out->shape),
        .parts = cv_dtype_parts(in->dtype),
        .in_is_shared = in->scope == CV_SHARED,
        .out_is_partial = out->scope == CV_PARTIAL,
        .out_is_double = out->dtype == CV_F64,
    };
}

static cv_place place_of(const cv_plan *plan, const cv_operand *operand)
{
    bool is_local = !operand->data;
    if (is_local)
        return (cv_place){.data = plan->gpu->scratch.data + operand->local_offset, .stride = plan->scratch_stride};
    if (operand->type.scope == CV_SHARED)
        return (cv_place){.data = operand->data, .stride = 0};
    return (cv_place){.data = operand->data, .stride = plan->segment.slice_stride};
}

void cv_cuda_place_calls(cv_plan *plan)
{
    const cv_cuda *gpu = plan->gpu;
    for (cv_cuda_call *call = plan->calls; call < plan->calls + plan->segment.call_count; call++) {
        for (int i = 0; i < call->call->input_count; i++)
            call->operands.in[i] = place_of(plan, &call->call->in[i]);
        for (int i = 0; i < call->call->output_count; i++)
            call->operands.out[i] = place_of(plan, &call->call->out[i]);

        call->scratch =
            (cv_place){.data = gpu->scratch.data + plan->segment.local_bytes, .stride = plan->scratch_stride};
        call->counters = (cv_place){.data = gpu->counters.data, .stride = plan->counters_stride};
        call->workspace = gpu->workspace.data;
    }
}

/* Planning. */

void cv_cuda_prepare(cv_plan *plan, int64_t samples)
{
    assert(samples >= 0 && samples <= plan->segment.tile_rows);
    if (samples == 0 || plan->gpu->is_short_of_memory)
        return;

    for (int i = 0; i < plan->segment.call_count && !plan->gpu->error.status; i++) {
        cv_cuda_call *call = &plan->calls[i];
        int64_t rows = cv_call_rows(call->call, samples);
        if (call->plans && !call->plans[rows])
            plan->launchers[i]->prepare(call, rows);
    }
}

static bool upload_table(cv_cuda_call *call, cv_error *err)
{
    call->device_table = cv_cuda_alloc(&call->gpu->base, call->table_bytes, err);
    if (!call->device_table)
        return false;

    cv_cuda_upload(&call->gpu->base, call->device_table, call->table, call->table_bytes);
    return true;
}

static bool plan_call(cv_plan *plan, int index, cv_error *err)
{
    const cv_call *given = &plan->segment.calls[index];
    cv_cuda_call *call = &plan->calls[index];
    *call = (cv_cuda_call){
        .gpu = plan->gpu,
        .call = given,
        .index = index,
        .slices = plan->slices,
        .multiprocessors = plan->gpu->multiprocessors,
        .max_rows = cv_call_rows(given, plan->segment.tile_rows),
        .operands = describe_operands(plan, given),
    };
    if (!check_sizes(call, err))
        return false;

    const cv_cuda_launcher *launcher = choose_launcher(call);
    if (!launcher)
        return cv_fail(err, "the CUDA back end has no kernel for the primitive %s", given->op->name);
    plan->launchers[index] = launcher;
    plan->calls_libraries = plan->calls_libraries || launcher->library;
    call->handle = cv_cuda_handle_of(plan->gpu, launcher->library);

    if (launcher->plan && !launcher->plan(call, err))
        return false;
    if (call->table && !upload_table(call, err))
        return false;
    if (launcher->prepare)
        call->plans = cv_arena_alloc(&plan->arena, call->max_rows + 1, sizeof *call->plans, err);
    return !launcher->prepare || call->plans;
}

static bool plan_calls(cv_plan *plan, cv_error *err)
{
    int count = plan->segment.call_count;
    plan->launchers = cv_arena_alloc(&plan->arena, count, sizeof *plan->launchers, err);
    plan->calls = cv_arena_alloc(&plan->arena, count, sizeof *plan->calls, err);
    if (!plan->launchers || !plan->calls)
        return false;

    for (int i = 0; i < count; i++)
        if (!plan_call(plan, i, err))
            return false;
    return true;
}

static void reserve_scratch(cv_plan *plan)
{
    int64_t scratch_bytes = 0;
    int64_t counter_count = 0;
    int64_t workspace_bytes = 0;
    for (int i = 0; i < plan->segment.call_count; i++) {
        scratch_bytes = cv_max(scratch_bytes, (int64_t)plan->calls[i].scratch_bytes);
        counter_count = cv_max(counter_count, plan->calls[i].counter_count);
        workspace_bytes = cv_max(workspace_bytes, (int64_t)plan->calls[i].workspace_bytes);
    }
    plan->scratch_stride = plan->segment.local_bytes + cv_round_up(scratch_bytes, CV_ALIGNMENT);
    plan->counters_stride = counter_count * sizeof(unsigned);

    cv_cuda *gpu = plan->gpu;
    cv_cuda_reserve(gpu, &gpu->scratch, plan->scratch_stride * plan->slices);
    cv_cuda_reserve(gpu, &gpu->counters, plan->counters_stride * plan->slices);
    cv_cuda_reserve(gpu, &gpu->workspace, workspace_bytes);
}

static bool make_ready(cv_plan *plan, cv_error *err)
{
    if (!plan_calls(plan, err))
        return false;
    reserve_scratch(plan);

    /* Every rank plans the full slice, even one that has none, so that their choices can be compared. */
    cv_cuda_prepare(plan, plan->segment.tile_rows);
    return cv_cuda_status(&plan->gpu->base, err);
}

cv_plan *cv_cuda_plan(cv_backend *backend, const cv_segment *segment, cv_error *err)
{
    cv_plan *plan = cv_alloc(1, sizeof *plan, err);
    if (!plan)
        return NULL;

    plan->gpu = (cv_cuda *)backend;
    plan->segment = *segment;
    plan->slices = segment->per_slice ? segment->slices : 1;
    if (!make_ready(plan, err)) {
        cv_cuda_drop(backend, plan);
        return NULL;
    }
    return plan;
}

/* Dropping. */

static void drop_from_device(const cv_cuda_launcher *launcher, const cv_cuda_call *call)
{
    for (int64_t rows = 1; call->plans && rows <= call->max_rows; rows++)
        if (call->plans[rows])
            launcher->drop(call->plans[rows]);
    if (call->device_table)
        cv_cuda_release(&call->gpu->base, call->device_table, call->table_bytes);
}

void cv_cuda_drop(cv_backend *backend, cv_plan *plan)
{
    if (!plan)
        return;

    /* A device that has not finished may still be using what the plan has there. */
    const bool is_idle = cv_cuda_finish(plan->gpu);
    if (is_idle)
        cv_cuda_forget_graphs(plan->gpu);

    for (int i = 0; plan->launchers && plan->calls && i < plan->segment.call_count; i++) {
        if (is_idle)
            drop_from_device(plan->launchers[i], &plan->calls[i]);
        free(plan->calls[i].table);
    }

    cv_arena_free(&plan->arena);
    free(plan);
}
