#include "compile/program.h"
#include "base/os/clock.h"
#include "compile/call.h"
#include "compile/fuse.h"
#include "compile/loops.h"
#include "compile/lower.h"
#include "compile/plan/memory.h"
#include "compile/plan/regions.h"
#include "compile/prune.h"
#include "ir/ir.h"

#include <assert.h>
#include <stdlib.h>

struct cv_program {
    cv_placement at;
    cv_lowered lowered;
    cv_schedule schedule;
    cv_memory_plan memory;

    cv_binding *bindings;
    cv_program_memory own_regions;
    cv_program_memory *regions;
    int planned_moves; /* of the regions, as the plans have their addresses */
    cv_plan **plans;   /* by stage; NULL for an all-reduce */
    cv_program_seconds seconds;

    bool has_fixed_shared; /* its shared values are the same in every run */
    bool holds_shared;     /* and they are in its memory, from an earlier one */
};

/* Addresses */

/* A rank with no peers leaves each sum where the tree ends, in its first slice. */
static bool is_alone(const cv_program *program)
{
    return cv_comm_ranks(program->at.comm) == 1;
}

static cv_address address_of(const cv_program *program, const cv_value_info *storage)
{
    bool is_a_sum = storage->maker && storage->maker->op == &cv_sum_slices_op;
    if (is_a_sum && is_alone(program))
        storage = cv_info(storage->maker->in[0]);
    return program->memory.addresses[storage->id];
}

static cv_operand operand_of(const cv_program *program, cv_value value)
{
    const cv_value_info *storage = cv_info(cv_storage_of(value));
    cv_address address = address_of(program, storage);
    cv_operand operand = {.type = *value, .last_reader = address.last_node};

    if (storage->home == CV_HOME_TENSOR)
        operand.data = (char *)program->bindings[storage->tensor].values;
    else if (storage->home == CV_HOME_GRADIENT)
        operand.data = (char *)program->bindings[storage->tensor].gradient;
    else if (address.region == CV_IN_SHARED)
        operand.data = program->regions->shared + address.offset;
    else if (address.region == CV_IN_SLICE)
        operand.data = program->regions->slices + address.offset;
    else
        operand.local_offset = address.offset;
    return operand;
}

/* Where a value of the logical graph is in a slice; NULL if the program has no use for it. */
static char *place_of(const cv_program *program, cv_value logical, int slice)
{
    cv_value value = program->lowered.values[cv_info(logical)->id];
    char *first = value ? operand_of(program, value).data : NULL;
    return first ? first + slice * program->memory.slice_bytes : NULL;
}

static const char *place_of_output(const cv_program *program, cv_value logical, int slice)
{
    cv_value value = program->lowered.values[cv_info(logical)->id];
    assert(value && cv_info(cv_storage_of(value))->is_output);
    return place_of(program, logical, slice);
}

/* Compiling */

/* They could otherwise follow from the samples, by a sum, or from a setting that the host writes. */
static bool shared_values_follow_from_tensors(const cv_program *program)
{
    for (int s = 0; s < program->schedule.stage_count; s++)
        if (program->schedule.stages[s].work == CV_WORK_SUMS)
            return false;

    const cv_graph *g = program->lowered.graph;
    for (int id = 0; id < g->value_count; id++)
        if (g->values[id]->home == CV_HOME_INPUT && g->values[id]->type.scope == CV_SHARED)
            return false;
    return true;
}

static bool run_passes(cv_program *program, const cv_program_request *request, int64_t max_rows, cv_error *err)
{
    const cv_backend_ops *backend = program->at.backend->ops;
    if (!cv_lower(request, &program->lowered, err))
        return false;

    cv_graph *g = program->lowered.graph;
    cv_fuse(g, program->at.backend);
    cv_gather_loops(g);
    cv_prune(g);
    if (!cv_schedule_graph(g, backend, max_rows, &program->schedule))
        return false;
    if (!cv_replay_regions(g, &program->schedule))
        return false;

    if (!cv_plan_memory(g, &program->schedule, &program->memory))
        return false;

    if (getenv("CVTRAIN_PRINT_PROGRAMS") && program->at.first_slice == 0) {
        cv_schedule_print(g, &program->schedule, stderr);
        cv_memory_plan_print(&program->memory, &program->schedule, stderr);
    }
    return true;
}

static bool reserve_region(cv_program_memory *regions, char **region, size_t *bytes, size_t needed, cv_error *err)
{
    cv_backend *backend = regions->backend;
    if (*region && *bytes >= needed)
        return true;

    backend->ops->release(backend, *region, *bytes);
    *region = backend->ops->alloc(backend, needed, err);
    *bytes = needed;
    regions->moves++;
    return *region != NULL;
}

void cv_program_memory_release(cv_program_memory *memory)
{
    cv_backend *backend = memory->backend;
    if (!backend)
        return;

    backend->ops->release(backend, memory->shared, memory->shared_bytes);
    backend->ops->release(backend, memory->slices, memory->slices_bytes);
    *memory = (cv_program_memory){0};
}

static bool allocate(cv_program *program, const cv_binding *bindings, cv_error *err)
{
    cv_graph *g = program->lowered.graph;
    int tensor_count = cv_graph_tensor_count(g);
    program->bindings = cv_graph_alloc(g, tensor_count, sizeof(cv_binding));
    program->plans = cv_graph_alloc(g, program->schedule.stage_count, sizeof(cv_plan *));
    if (cv_graph_failed(g))
        return false;

    for (int tensor = 0; tensor < tensor_count; tensor++) {
        assert(bindings[tensor].gradient || !program->lowered.gets_gradient[tensor]);
        program->bindings[tensor] = bindings[tensor];
    }

    cv_program_memory *regions = program->regions;
    regions->backend = program->at.backend;
    if (!reserve_region(regions, &regions->shared, &regions->shared_bytes, program->memory.shared_bytes, err))
        return false;

    size_t slices_bytes = program->memory.slice_bytes * program->at.slices;
    return reserve_region(regions, &regions->slices, &regions->slices_bytes, slices_bytes, err);
}

static void upload_constants(const cv_program *program)
{
    const cv_graph *g = program->lowered.graph;
    cv_backend *backend = program->at.backend;
    for (int id = 0; id < g->value_count; id++) {
        const cv_value_info *value = g->values[id];
        char *place = operand_of(program, &value->type).data;
        if (value->home == CV_HOME_CONSTANT && place)
            backend->ops->upload(backend, place, value->constant, cv_type_bytes(&value->type));
    }
}

/* Such as what a kernel keeps for a gradient, in a program that takes none. */
static bool is_unread(cv_value result)
{
    const cv_value_info *info = cv_info(result);
    return cv_storage_of(result) == result && info->home == CV_HOME_PROGRAM && !info->uses && !info->is_output;
}

static cv_call bound_call(const cv_program *program, const cv_node *node)
{
    cv_call call = cv_call_of(node);
    for (int i = 0; i < node->input_count; i++)
        call.in[i] = operand_of(program, node->in[i]);
    for (int i = 0; i < node->output_count; i++) {
        call.out[i] = operand_of(program, node->out[i]);
        call.out[i].is_unread = program->has_fixed_shared && is_unread(node->out[i]);
    }
    return call;
}

static bool prepare_stage(cv_program *program, int index, cv_error *err)
{
    const cv_stage *stage = &program->schedule.stages[index];
    const cv_stage_memory *memory = &program->memory.stages[index];
    if (stage->work == CV_WORK_SUMS)
        return cv_comm_reserve(program->at.comm, memory->sum_bytes, err);

    cv_call *calls = cv_graph_alloc(program->lowered.graph, stage->node_count, sizeof *calls);
    if (!calls)
        return false;
    for (int n = 0; n < stage->node_count; n++)
        calls[n] = bound_call(program, stage->nodes[n]);

    cv_segment segment = {
        .calls = calls,
        .call_count = stage->node_count,
        .per_slice = stage->work == CV_WORK_SLICES,
        .slices = program->at.slices,
        .slice_stride = program->memory.slice_bytes,
        .tile_rows = stage->tile_rows,
        .turns = cv_node_turns(stage->nodes[0]),
        .local_bytes = memory->local_bytes,
        .is_whole_batch = stage->is_whole_batch,
        .first_slice = program->at.first_slice,
        .all_slices = program->at.all_slices,
        .has_fixed_shared = program->has_fixed_shared,
        .earlier = index > 0 ? program->plans[index - 1] : NULL,
    };
    cv_backend *backend = program->at.backend;
    program->plans[index] = backend->ops->plan(backend, &segment, err);
    return program->plans[index] != NULL;
}

static void drop_plans(cv_program *program)
{
    cv_backend *backend = program->at.backend;
    for (int s = 0; program->plans && s < program->schedule.stage_count; s++) {
        backend->ops->drop(backend, program->plans[s]);
        program->plans[s] = NULL;
    }
}

bool cv_program_claim_memory(cv_program *program, cv_error *err)
{
    cv_program_memory *regions = program->regions;
    if (regions->user == program)
        return true;

    regions->user = program;
    program->holds_shared = false;
    upload_constants(program);
    if (program->planned_moves == regions->moves)
        return true;

    drop_plans(program);
    for (int s = 0; s < program->schedule.stage_count; s++)
        if (!prepare_stage(program, s, err))
            return false;
    program->planned_moves = regions->moves;
    return true;
}

static bool compile(cv_program *program, const cv_program_request *request, const cv_binding *bindings,
                    int64_t max_rows, cv_error *err)
{
    if (!run_passes(program, request, max_rows, err))
        return false;
    program->has_fixed_shared = request->has_fixed_tensors && shared_values_follow_from_tensors(program);
    if (!allocate(program, bindings, err))
        return false;
    return cv_program_claim_memory(program, err);
}

cv_program *cv_program_create(const cv_program_request *request, const cv_binding *bindings,
                              const cv_placement *placement, int64_t max_rows, cv_error *err)
{
    cv_program *program = cv_alloc(1, sizeof *program, err);
    if (!program)
        return NULL;

    program->at = *placement;
    program->regions = request->memory ? request->memory : &program->own_regions;
    if (!compile(program, request, bindings, max_rows, err)) {
        cv_program_free(program);
        return NULL;
    }
    return program;
}

void cv_program_free(cv_program *program)
{
    if (!program)
        return;

    drop_plans(program);
    if (program->regions->user == program)
        program->regions->user = NULL;
    cv_program_memory_release(&program->own_regions);

    cv_graph_free(program->lowered.graph);
    free(program);
}

/* Running */

void cv_program_write(cv_program *program, cv_value input, int slice, const void *data, int64_t rows)
{
    cv_backend *backend = program->at.backend;
    char *place = place_of(program, input, slice);
    if (place)
        backend->ops->upload(backend, place, data, rows * cv_type_bytes(input));
}

void cv_program_read(const cv_program *program, cv_value output, int slice, void *data, int64_t rows)
{
    cv_backend *backend = program->at.backend;
    backend->ops->download(backend, data, place_of_output(program, output, slice), rows * cv_type_bytes(output));
}

void cv_program_accumulate(const cv_program *program, cv_value total, double *to)
{
    assert(total->dtype == CV_F64 && total->scope == CV_SHARED);
    cv_backend *backend = program->at.backend;
    backend->ops->add(backend, to, place_of_output(program, total, 0), cv_type_bytes(total), CV_F64);
}

static bool all_reduce(cv_program *program, int index, cv_error *err)
{
    const cv_stage *stage = &program->schedule.stages[index];
    const cv_stage_memory *memory = &program->memory.stages[index];
    char *partials = program->regions->slices + memory->partials_offset;

    cv_bucket bucket = {
        .partials = partials,
        .slice_stride = program->memory.slice_bytes,
        .total = is_alone(program) ? partials : program->regions->shared + memory->totals_offset,
        .double_bytes = memory->double_bytes,
        .bytes = memory->sum_bytes,
        .can_wait = stage->can_wait,
        .has_subtrees = stage->is_whole_batch,
    };
    return cv_comm_sum(program->at.comm, &bucket, err);
}

bool cv_program_run(cv_program *program, const int64_t *rows, cv_error *err)
{
    cv_backend *backend = program->at.backend;
    int stage_count = program->schedule.stage_count;

    for (int s = 0; s < stage_count; s++) {
        if (program->holds_shared && program->schedule.stages[s].work == CV_WORK_SHARED)
            continue;
        double start = cv_seconds();

        /* The last stage reads the sums that could wait. */
        if (s == stage_count - 1)
            cv_comm_join(program->at.comm);

        if (program->schedule.stages[s].work == CV_WORK_SUMS) {
            if (!all_reduce(program, s, err))
                return false;
            program->seconds.exchange += cv_seconds() - start;
        } else {
            if (!backend->ops->run(backend, program->plans[s], rows, err))
                return false;
            program->seconds.compute += cv_seconds() - start;
        }
    }

    program->holds_shared = program->has_fixed_shared;
    return true;
}

/* Questions */

bool cv_program_reads(const cv_program *program, cv_value input)
{
    return program->lowered.values[cv_info(input)->id] != NULL;
}

bool cv_program_gives_gradient(const cv_program *program, int tensor)
{
    return program->lowered.gets_gradient[tensor];
}

int64_t cv_program_largest_tile(const cv_program *program)
{
    int64_t largest = 1;
    for (int s = 0; s < program->schedule.stage_count; s++)
        largest = cv_max(largest, program->schedule.stages[s].tile_rows);
    return largest;
}

cv_program_seconds cv_program_time(const cv_program *program)
{
    return program->seconds;
}

size_t cv_program_unused_bytes(const cv_program *program)
{
    int idle_slices = program->at.slices - cv_comm_own_subtrees(program->at.comm);
    size_t bytes = 0;

    for (int s = 0; s < program->schedule.stage_count; s++) {
        size_t sum_bytes = program->memory.stages[s].sum_bytes;

        /* A whole-batch product leaves a sum only for each subtree of slices. */
        if (program->schedule.stages[s].is_whole_batch)
            bytes += idle_slices * sum_bytes;

        /* A lone rank has no use for the totals' places. */
        if (is_alone(program))
            bytes += sum_bytes;
    }
    return bytes;
}
