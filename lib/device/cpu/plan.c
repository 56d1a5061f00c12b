#include "device/cpu/plan.h"
#include "base/memory.h"
#include "device/cpu/strips.h"

#include <assert.h>
#include <stdlib.h>

const cv_kernel *cv_cpu_choose_kernel(const cv_kernel_set *set, const cv_call *call)
{
    int primitive = call->op->primitive;
    if (primitive < 0 || primitive >= set->kernel_count)
        return NULL;

    const cv_kernel *kernel = set->fast_paths ? set->fast_paths[primitive] : NULL;
    while (kernel && kernel->accepts && !kernel->accepts(call))
        kernel = kernel->otherwise;

    if (!kernel || !kernel->run)
        kernel = set->definitions[primitive];
    return kernel && kernel->run ? kernel : NULL;
}

static bool plan_call(const cv_plan *plan, const cv_call *call, cv_planned_call *planned, cv_error *err)
{
    const cv_segment *segment = &plan->segment;
    const cv_kernel *kernel = cv_cpu_choose_kernel(plan->cpu->set, call);
    if (!kernel)
        return cv_fail(err, "the CPU back end has no kernel for the primitive %s", call->op->name);
    if (segment->is_whole_batch)
        kernel = kernel->whole_batch;
    if (!kernel)
        return cv_fail(err, "the CPU back end has no whole-batch kernel for the primitive %s", call->op->name);

    planned->call = call;
    planned->kernel = kernel;
    planned->tile_rows = cv_call_rows(call, segment->tile_rows);
    planned->threads = plan->cpu->base.threads;
    planned->slices = segment->slices;
    planned->packs_once = segment->has_fixed_shared;
    planned->pack_parts = 1;
    if (!kernel->plan)
        return true;
    return kernel->plan(planned, err);
}

static void list_packings(cv_plan *plan, cv_planned_call *planned)
{
    if (!planned->packed_bytes || !planned->kernel->pack)
        return;

    assert(planned->pack_parts <= CV_PACK_PARTS);
    for (int part = 0; part < planned->pack_parts; part++)
        plan->packings[plan->packing_count++] = (cv_packing){.planned = planned, .part = part};
}

static bool is_prefetched(const cv_plan *plan, const cv_operand *operand)
{
    for (int i = 0; i < plan->prefetched_count; i++)
        if (plan->prefetched[i]->data == operand->data)
            return true;
    return false;
}

static void list_prefetched(cv_plan *plan, const cv_operand *operands, int count)
{
    for (int i = 0; i < count && plan->prefetched_count < CV_PREFETCHED_OPERANDS; i++) {
        const cv_operand *operand = &operands[i];
        bool has_stored_rows = operand->data && operand->type.scope == CV_ROWS;
        bool fits_cache = plan->segment.tile_rows * cv_type_bytes(&operand->type) <= CV_CACHED_BYTES;
        if (has_stored_rows && fits_cache && !is_prefetched(plan, operand))
            plan->prefetched[plan->prefetched_count++] = operand;
    }
}

static bool lay_out_memory(cv_plan *plan, cv_error *err)
{
    const cv_plan *beside = plan->segment.has_fixed_shared ? plan->segment.earlier : NULL;
    plan->packer = beside ? beside->packer : plan;

    size_t packed_bytes = beside ? beside->packed_end : 0;
    size_t carries_end = plan->segment.local_bytes;
    size_t staging_bytes = 0;
    size_t scratch_bytes = 0;
    for (int i = 0; i < plan->segment.call_count; i++) {
        cv_planned_call *planned = &plan->calls[i];
        planned->packed_offset = packed_bytes;
        packed_bytes += cv_round_up(planned->packed_bytes, CV_ALIGNMENT);
        planned->carry_offset = carries_end;
        carries_end += cv_round_up(planned->carry_bytes, CV_ALIGNMENT);
        staging_bytes = cv_max(staging_bytes, planned->staging_bytes);
        scratch_bytes = cv_max(scratch_bytes, planned->scratch_bytes);
    }
    plan->packed_end = packed_bytes;
    plan->staging_offset = carries_end;
    plan->workspace_bytes = cv_round_up(carries_end + staging_bytes, CV_ALIGNMENT);

    cv_cpu *cpu = plan->cpu;
    const int threads = cpu->base.threads;
    const int64_t under_way = plan->segment.per_slice ? cv_min(threads, plan->segment.slices) : 1;
    cpu->packer = NULL;
    if (!cv_cpu_reserve(&cpu->base, &cpu->packed, packed_bytes, err))
        return false;
    if (!cv_cpu_reserve(&cpu->base, &cpu->workspace, under_way * plan->workspace_bytes, err))
        return false;
    return cv_cpu_reserve(&cpu->base, &cpu->scratch, threads * cv_round_up(scratch_bytes, CV_ALIGNMENT), err);
}

static bool plan_calls(cv_plan *plan, cv_error *err)
{
    const cv_segment *segment = &plan->segment;
    plan->packings = cv_alloc(segment->call_count, CV_PACK_PARTS * sizeof(cv_packing), err);
    plan->busy_slices = cv_alloc(1 + segment->slices, sizeof(int), err);
    if (!plan->packings || !plan->busy_slices)
        return false;

    for (int i = 0; i < segment->call_count; i++) {
        const cv_call *call = &segment->calls[i];
        if (!plan_call(plan, call, &plan->calls[i], err))
            return false;
        list_packings(plan, &plan->calls[i]);
        if (call->rows_per_sample > 1 || segment->turns > 1)
            continue;
        list_prefetched(plan, call->in, call->input_count);
        list_prefetched(plan, call->out, call->output_count);
    }
    cv_cpu_find_chains(segment, plan->calls);
    return lay_out_memory(plan, err);
}

cv_plan *cv_cpu_plan(cv_backend *backend, const cv_segment *segment, cv_error *err)
{
    assert(!segment->is_whole_batch || segment->call_count == 1);
    cv_plan *plan = cv_alloc(1, sizeof *plan + segment->call_count * sizeof(cv_planned_call), err);
    if (!plan)
        return NULL;

    plan->cpu = (cv_cpu *)backend;
    plan->segment = *segment;
    if (!plan_calls(plan, err)) {
        cv_cpu_drop(backend, plan);
        return NULL;
    }
    return plan;
}

void cv_cpu_drop(cv_backend *backend, cv_plan *plan)
{
    if (!plan)
        return;

    for (int i = 0; i < plan->segment.call_count; i++)
        free(plan->calls[i].state);
    free(plan->busy_slices);
    free(plan->packings);
    free(plan);
}
