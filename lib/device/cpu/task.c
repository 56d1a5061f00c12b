/* Runs a segment: threads share out its slices, and take each slice through all the calls a tile at a time. */
#include "device/cpu/cpu.h"

typedef struct {
    cv_step *step;
    int part;
} packing;

struct cv_task {
    cv_cpu *cpu;
    cv_segment segment;
    size_t scratch_offset;
    const int64_t *rows;
    const cv_operand *stored[CV_PREFETCH_RANGES]; /* the first of the rows that are not local */
    int stored_count, packing_count;
    packing *packings;
    cv_step steps[];
};

static const cv_kernel *choose_kernel(const cv_cpu *cpu, const cv_call *call)
{
    static const cv_kernel *const general[CV_OP_COUNT] = {
        [CV_OP_CONV] = &cv_onednn_kernel,
        [CV_OP_CONV_INPUT_GRAD] = &cv_onednn_kernel,
        [CV_OP_CONV_WEIGHT_GRAD] = &cv_onednn_kernel,
        [CV_OP_FFT] = &cv_fft_kernel,
        [CV_OP_CHANNEL] = &cv_channel_kernel,
    };
    const cv_kernel *own = cpu->set->kernels[call->op.kind];
    while (own && own->accepts && !own->accepts(call))
        own = own->otherwise;
    return own ? own : general[call->op.kind];
}

static bool reserve(cv_cpu *cpu, cv_room *room, size_t bytes, cv_error *err)
{
    if (room->data && bytes <= room->bytes)
        return true;
    char *larger = cv_cpu_alloc(&cpu->base, bytes, err);
    if (!larger)
        return false;
    cv_cpu_release(&cpu->base, room->data, room->bytes);
    *room = (cv_room){larger, bytes};
    return true;
}

static void note_stored(cv_task *task, const cv_operand *operands, int count)
{
    for (const cv_operand *operand = operands; operand < operands + count; operand++) {
        bool is_new = operand->data && operand->type.scope == CV_ROWS && task->stored_count < CV_PREFETCH_RANGES;
        for (int i = 0; i < task->stored_count; i++)
            is_new = is_new && task->stored[i]->data != operand->data;
        if (is_new)
            task->stored[task->stored_count++] = operand;
    }
}

static bool plan_steps(cv_task *task, cv_error *err)
{
    const cv_segment *segment = &task->segment;
    size_t used = segment->local_bytes, scratch = 0, packed = 0;
    for (int i = 0; i < segment->call_count; i++) {
        cv_step *step = &task->steps[i];
        step->call = &segment->calls[i];
        step->kernel = segment->is_wide ? task->cpu->set->whole_batch_gemm : choose_kernel(task->cpu, step->call);
        step->slices = segment->slices;
        step->tile_rows = segment->tile_rows;
        step->threads = task->cpu->base.threads;
        step->pack_parts = 1;
        if (step->kernel->plan && !step->kernel->plan(step, err))
            return false;
        for (int part = 0; step->packed_bytes && step->kernel->pack && part < step->pack_parts; part++)
            task->packings[task->packing_count++] = (packing){step, part};
        step->packed_offset = packed;
        packed += cv_round_up(step->packed_bytes, CV_ALIGNMENT);
        note_stored(task, step->call->in, step->call->input_count);
        note_stored(task, step->call->out, step->call->output_count);
        step->carry_offset = used;
        used += cv_round_up(step->carry_bytes, CV_ALIGNMENT);
        scratch = cv_max(scratch, step->scratch_bytes);
    }
    task->scratch_offset = used;
    cv_cpu *cpu = task->cpu;
    return reserve(cpu, &cpu->packed, packed, err) &&
           reserve(cpu, &cpu->workspace, cv_round_up(used + scratch, CV_ALIGNMENT) * cpu->base.threads, err);
}

cv_task *cv_cpu_plan(cv_backend *backend, const cv_segment *segment, cv_error *err)
{
    cv_task *task = cv_alloc(1, sizeof *task + segment->call_count * sizeof(cv_step), err);
    if (!task)
        return NULL;
    task->cpu = (cv_cpu *)backend;
    task->segment = *segment;
    task->packings = cv_alloc(segment->call_count, CV_PACK_PARTS * sizeof(packing), err);
    if (task->packings && plan_steps(task, err))
        return task;
    cv_cpu_drop(backend, task);
    return NULL;
}

void cv_cpu_drop(cv_backend *backend, cv_task *task)
{
    if (!task)
        return;
    for (int i = 0; i < task->segment.call_count; i++) {
        cv_step *step = &task->steps[i];
        if (step->state)
            step->kernel->drop(step);
    }
    free(task->packings);
    free(task);
}

static char *workspace_of(const cv_task *task, int thread)
{
    return task->cpu->workspace.data + thread * (task->cpu->workspace.bytes / task->cpu->base.threads);
}

static double start_clock(const cv_task *task)
{
    return task->cpu->base.layer_nanoseconds ? cv_seconds() : 0;
}

static void stop_clock(const cv_task *task, const cv_step *step, double start)
{
    atomic_llong *times = task->cpu->base.layer_nanoseconds;
    if (times)
        times[step->call->layer] += (long long)(1e9 * (cv_seconds() - start));
}

static void pack_step(void *context, int item, int thread)
{
    cv_task *task = context;
    cv_step *step = task->packings[item].step;
    unsigned mode = cv_cpu_flush_subnormals();
    double start = start_clock(task);
    step->kernel->pack(step, task->packings[item].part, workspace_of(task, thread) + task->scratch_offset, thread);
    stop_clock(task, step, start);
    cv_cpu_restore(mode);
}

static char *locate(const cv_task *task, const cv_operand *operand, int slice, int64_t row, int thread)
{
    if (!operand->data)
        return workspace_of(task, thread) + operand->local_offset;
    if (operand->type.scope == CV_SHARED)
        return operand->data;
    size_t into_slice = operand->type.scope == CV_ROWS ? row * cv_type_bytes(&operand->type) : 0;
    return operand->data + slice * task->segment.slice_stride + into_slice;
}

static void run_step(const cv_task *task, cv_step *step, int slice, int64_t row, int64_t rows, int thread,
                     cv_prefetch_queue *prefetch)
{
    const cv_call *call = step->call;
    cv_tile tile = {
        .rows = cv_min(step->tile_rows, rows - row),
        .first = row == 0,
        .last = row + step->tile_rows >= rows,
        .scratch = workspace_of(task, thread) + task->scratch_offset,
        .carry = workspace_of(task, thread) + step->carry_offset,
        .prefetch = prefetch,
        .thread = thread,
    };
    for (int i = 0; i < call->input_count; i++)
        tile.in[i] = locate(task, &call->in[i], slice, row, thread);
    for (int i = 0; i < call->output_count; i++)
        tile.out[i] = locate(task, &call->out[i], slice, row, thread);
    double start = start_clock(task);
    step->kernel->run(step, &tile);
    stop_clock(task, step, start);
}

static cv_prefetch_queue tile_after(const cv_task *task, int slice, int64_t row)
{
    const cv_segment *segment = &task->segment;
    cv_prefetch_queue prefetch = {0};
    if (!segment->per_slice)
        return prefetch;
    row += segment->tile_rows;
    if (row >= task->rows[slice])
        row = 0, slice += task->cpu->backwards ? -1 : 1;
    for (int i = task->stored_count - 1; i >= 0 && slice >= 0 && slice < segment->slices; i--) {
        const char *at = locate(task, task->stored[i], slice, row, 0);
        int64_t rows = cv_min(segment->tile_rows, task->rows[slice] - row);
        prefetch.ranges[prefetch.count++] = (cv_range){at, at + rows * cv_type_bytes(&task->stored[i]->type)};
    }
    return prefetch;
}

static void run_slice(void *context, int slice, int thread)
{
    cv_task *task = context;
    const cv_segment *segment = &task->segment;
    int64_t rows = segment->per_slice ? task->rows[slice] : 1;
    unsigned mode = cv_cpu_flush_subnormals();
    for (int64_t row = 0; row < rows; row += segment->tile_rows) {
        cv_prefetch_queue prefetch = tile_after(task, slice, row);
        for (int i = 0; i < segment->call_count; i++)
            run_step(task, &task->steps[i], slice, row, rows, thread, &prefetch);
    }
    for (const cv_call *call = segment->calls; rows == 0 && call < segment->calls + segment->call_count; call++)
        for (const cv_operand *out = call->out; out < call->out + call->output_count; out++)
            if (out->type.scope == CV_PARTIAL)
                memset(locate(task, out, slice, 0, thread), 0, cv_type_bytes(&out->type));
    cv_cpu_restore(mode);
}

typedef struct {
    const cv_task *task;
    cv_item_function *function;
    const void *context;
} shared_work;

static void run_item(void *context, int item, int thread)
{
    const shared_work *work = context;
    unsigned mode = cv_cpu_flush_subnormals();
    double start = start_clock(work->task);
    work->function(work->context, item, workspace_of(work->task, thread) + work->task->scratch_offset);
    stop_clock(work->task, work->task->steps, start);
    cv_cpu_restore(mode);
}

void cv_cpu_share_out(const cv_whole *whole, int items, cv_item_function *function, const void *context)
{
    cv_threads_run(whole->task->cpu->pool, items, run_item, &(shared_work){whole->task, function, context});
}

bool cv_cpu_run(cv_backend *backend, cv_task *task, const int64_t *rows, cv_error *err)
{
    int slices = task->segment.per_slice ? task->segment.slices : 1;
    if (!slices)
        return true;
    task->rows = rows;
    for (cv_step *step = task->steps; step < task->steps + task->segment.call_count; step++)
        if (step->packed_bytes)
            step->packed = (float *)(task->cpu->packed.data + step->packed_offset);
    /* The slices that came last are the ones still in cache. */
    task->cpu->backwards ^= task->segment.per_slice;
    cv_threads_run(task->cpu->pool, task->packing_count, pack_step, task);
    if (task->segment.is_wide)
        task->steps->kernel->run_whole(task->steps, &(cv_whole){task, &task->segment, rows});
    else
        cv_threads_run_either_way(task->cpu->pool, slices, run_slice, task, task->cpu->backwards);

    for (int i = 0; i < task->segment.call_count; i++)
        if (task->steps[i].failure)
            return cv_fail(err, "%s", task->steps[i].failure);
    return true;
}
