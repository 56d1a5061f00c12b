/* A plan bound to a back end's memory, and run. */
#include "graph/internal.h"

struct cv_program {
    cv_arena arena;
    cv_placement at;
    cv_plan plan;
    char *shared, *slices;
    cv_task **tasks; /* by stage; NULL for an exchange */
    cv_program_seconds seconds;
};

/* A rank with no peers leaves each sum where the tree ends, in its first slice. */
static bool is_alone(const cv_program *program)
{
    return cv_comm_ranks(program->at.comm) == 1;
}

static cv_operand operand_of(const cv_program *program, cv_value value)
{
    const cv_entry *store = cv_entry_of(value)->store;
    bool is_a_sum = store->maker && store->maker->op.kind == CV_OP_SUM_SLICES;
    cv_address address =
        program->plan.addresses[is_a_sum && is_alone(program) ? cv_entry_of(store->maker->in[0])->id : store->id];
    cv_operand operand = {.type = *value, .local_offset = address.offset};
    if (store->home == CV_IN_STATE || store->home == CV_IN_GRADIENTS) {
        float *buffer = store->home == CV_IN_STATE ? program->at.state : program->at.gradients;
        operand.data = (char *)(buffer + program->plan.graph->tensors[store->tensor].offset);
    } else if (address.region == CV_IN_SHARED || address.region == CV_IN_SLICE) {
        operand.data = (address.region == CV_IN_SHARED ? program->shared : program->slices) + address.offset;
    }
    return operand;
}

static cv_task *plan_stage(cv_program *program, const cv_stage *stage, cv_error *err)
{
    cv_call *calls = cv_arena_alloc(&program->arena, stage->count, sizeof *calls, err);
    if (!calls)
        return NULL;
    for (int r = 0; r < stage->count; r++) {
        const cv_record *record = program->plan.order[stage->first + r];
        cv_call *call = &calls[r];
        call->op = record->op;
        call->layer = record->layer;
        for (int i = 0; i < CV_MAX_INPUTS && record->in[i]; i++)
            call->in[call->input_count++] = operand_of(program, record->in[i]);
        for (int i = 0; i < CV_MAX_OUTPUTS && record->out[i]; i++)
            call->out[call->output_count++] = operand_of(program, record->out[i]);
    }
    cv_segment segment = {
        .calls = calls,
        .call_count = stage->count,
        .per_slice = stage->kind == CV_STAGE_ROWS,
        .slices = program->at.slices,
        .slice_stride = program->plan.slice_bytes,
        .tile_rows = stage->tile_rows,
        .local_bytes = stage->local_bytes,
        .is_wide = stage->is_wide,
        .first_slice = program->at.first_slice,
        .all_slices = program->at.slices + program->at.other_slices,
    };
    return program->at.backend->ops->plan(program->at.backend, &segment, err);
}

static bool bind(cv_program *program, cv_error *err)
{
    const cv_plan *plan = &program->plan;
    cv_backend *backend = program->at.backend;
    program->shared = backend->ops->alloc(backend, plan->shared_bytes, err);
    program->slices = backend->ops->alloc(backend, plan->slice_bytes * program->at.slices, err);
    program->tasks = cv_arena_alloc(&program->arena, plan->stage_count, sizeof(cv_task *), err);
    if (!program->shared || !program->slices || !program->tasks)
        return false;
    for (int id = 0; id < plan->graph->entry_count; id++) {
        const cv_entry *entry = plan->graph->entries[id];
        if (entry->home == CV_CONSTANT)
            cv_program_write(program, &entry->type, 0, entry->constant, 1);
    }
    for (int s = 0; s < plan->stage_count; s++) {
        const cv_stage *stage = &plan->stages[s];
        if (stage->kind != CV_STAGE_SUMS)
            program->tasks[s] = plan_stage(program, stage, err);
        if (stage->kind == CV_STAGE_SUMS ? !cv_comm_reserve(program->at.comm, stage->bytes, err) : !program->tasks[s])
            return false;
    }
    return true;
}

cv_program *cv_program_create(const cv_graph *g, const cv_placement *placement, cv_error *err)
{
    cv_program *program = cv_alloc(1, sizeof *program, err);
    if (!program)
        return NULL;
    program->at = *placement;
    program->plan = (cv_plan){.graph = g, .max_rows = placement->max_rows};
    if (cv_plan_schedule(&program->plan, placement->backend->ops, &program->arena, err) &&
        cv_plan_memory(&program->plan, &program->arena, err) && bind(program, err))
        return program;
    cv_program_free(program);
    return NULL;
}

void cv_program_free(cv_program *program)
{
    if (!program)
        return;
    cv_backend *backend = program->at.backend;
    for (int s = 0; program->tasks && s < program->plan.stage_count; s++)
        backend->ops->drop(backend, program->tasks[s]);
    backend->ops->release(backend, program->shared, program->plan.shared_bytes);
    backend->ops->release(backend, program->slices, program->plan.slice_bytes * program->at.slices);
    cv_arena_free(&program->arena);
    free(program);
}

void cv_program_write(cv_program *program, cv_value input, int slice, const void *data, int64_t rows)
{
    cv_backend *backend = program->at.backend;
    char *place = operand_of(program, input).data;
    if (place)
        backend->ops->upload(backend, place + slice * program->plan.slice_bytes, data, rows * cv_type_bytes(input));
}

void cv_program_read(const cv_program *program, cv_value kept, int slice, void *data, int64_t rows)
{
    cv_backend *backend = program->at.backend;
    const char *place = operand_of(program, kept).data + slice * program->plan.slice_bytes;
    backend->ops->download(backend, data, place, rows * cv_type_bytes(kept));
}

void cv_program_accumulate(const cv_program *program, cv_value total, double *to)
{
    program->at.backend->ops->add(program->at.backend, to, operand_of(program, total).data, cv_type_bytes(total),
                                  CV_F64);
}

bool cv_program_run(cv_program *program, const int64_t *rows, cv_error *err)
{
    const cv_plan *plan = &program->plan;
    cv_backend *backend = program->at.backend;
    for (int s = 0; s < plan->stage_count; s++) {
        const cv_stage *stage = &plan->stages[s];
        double start = cv_seconds();
        if (s == plan->stage_count - 1)
            cv_comm_join(program->at.comm);
        if (stage->kind == CV_STAGE_SUMS) {
            cv_bucket bucket = {program->slices + stage->partials,
                                plan->slice_bytes,
                                is_alone(program) ? program->slices + stage->partials : program->shared + stage->total,
                                stage->double_bytes,
                                stage->bytes,
                                stage->can_wait,
                                stage->is_wide};
            if (!cv_comm_sum(program->at.comm, &bucket, err))
                return false;
            program->seconds.exchange += cv_seconds() - start;
        } else {
            if (!backend->ops->run(backend, program->tasks[s], rows, err))
                return false;
            program->seconds.compute += cv_seconds() - start;
        }
    }
    return true;
}

cv_program_seconds cv_program_time(const cv_program *program)
{
    return program->seconds;
}

/* A wide product leaves a sum only for each subtree of slices, and a lone rank has no use for the totals' places. */
size_t cv_program_unused_bytes(const cv_program *program)
{
    const cv_plan *plan = &program->plan;
    int idle_slices = program->at.slices - cv_comm_own_subtrees(program->at.comm);
    size_t bytes = 0;
    for (const cv_stage *stage = plan->stages; stage < plan->stages + plan->stage_count; stage++) {
        if (stage->kind != CV_STAGE_SUMS)
            continue;
        if (stage->is_wide)
            bytes += idle_slices * stage->bytes;
        if (is_alone(program))
            bytes += stage->bytes;
    }
    return bytes;
}
