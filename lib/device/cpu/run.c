#include "device/cpu/run.h"
#include "base/os/clock.h"
#include "device/cpu/plan.h"
#include "device/cpu/share.h"
#include "device/cpu/strips.h"

#include <string.h>

/* Where a tile begins. */
typedef struct {
    int slice;
    int64_t row;
    char *workspace;
} position;

static char *locate(const cv_plan *plan, const cv_operand *operand, position at)
{
    if (!operand->data)
        return at.workspace + operand->local_offset;
    if (operand->type.scope == CV_SHARED)
        return operand->data;

    char *in_slice = operand->data + at.slice * plan->segment.slice_stride;
    if (operand->type.scope == CV_PARTIAL)
        return in_slice;
    return in_slice + at.row * cv_type_bytes(&operand->type);
}

/* Timing, which costs nothing unless it is asked for */

static double start_clock(const cv_plan *plan)
{
    return plan->cpu->base.layer_nanoseconds ? cv_seconds() : 0;
}

/* The calls of a chain get equal parts. */
static void stop_clock(const cv_plan *plan, const cv_planned_call *calls, int count, double start)
{
    atomic_llong *nanoseconds = plan->cpu->base.layer_nanoseconds;
    if (!nanoseconds)
        return;

    const double seconds = cv_seconds() - start;
    for (int c = 0; c < count; c++)
        nanoseconds[calls[c].call->layer] += (long long)(1e9 * seconds / count);
}

/* Packing */

static void pack_part(void *context, int item, int thread)
{
    const cv_plan *plan = context;
    cv_planned_call *planned = plan->packings[item].planned;
    double start = start_clock(plan);

    planned->kernel->pack(planned, plan->packings[item].part, cv_cpu_scratch(plan->cpu, thread));

    stop_clock(plan, planned, 1, start);
}

static void pack(cv_plan *plan)
{
    cv_cpu *cpu = plan->cpu;
    if (cpu->packer != plan->packer)
        cpu->handovers++;
    cpu->packer = plan->packer;
    if (plan->segment.has_fixed_shared && plan->packed_at == cpu->handovers)
        return;
    plan->packed_at = cpu->handovers;

    /* A later plan may have moved the buffer. */
    for (int i = 0; i < plan->segment.call_count; i++) {
        cv_planned_call *planned = &plan->calls[i];
        if (planned->packed_bytes)
            planned->packed = (float *)(cpu->packed.data + planned->packed_offset);
    }
    cv_threads_run(cpu->pool, plan->packing_count, pack_part, plan);
}

/* A slice at a time */

typedef struct {
    cv_plan *plan;
    const int64_t *rows;
    int busy_count; /* of slices that have rows */
} slice_work;

static int64_t rows_of(const slice_work *work, int slice)
{
    return work->plan->segment.per_slice ? work->rows[slice] : 1;
}

/* With no operands. */
static cv_tile bare_tile(const cv_plan *plan, int thread, cv_prefetch_queue *prefetch)
{
    return (cv_tile){
        .scratch = cv_cpu_scratch(plan->cpu, thread),
        .prefetch = prefetch,
        .plan = plan,
        .thread = thread,
        .add = plan->cpu->set->add,
    };
}

static void place_tile(const slice_work *work, const cv_planned_call *planned, position at, cv_tile *tile)
{
    const cv_plan *plan = work->plan;
    const cv_call *call = planned->call;
    const int64_t rows_left = cv_call_rows(call, rows_of(work, at.slice) - at.row);
    at.row = cv_call_rows(call, at.row);

    tile->first_row = at.row;
    tile->rows = cv_min(planned->tile_rows, rows_left);
    tile->first = at.row == 0;
    tile->last = rows_left <= planned->tile_rows;
    tile->staging = at.workspace + plan->staging_offset;
    tile->carry = at.workspace + planned->carry_offset;

    for (int i = 0; i < call->input_count; i++)
        tile->in[i] = locate(plan, &call->in[i], at);
    for (int i = 0; i < call->output_count; i++)
        tile->out[i] = locate(plan, &call->out[i], at);
}

typedef struct {
    cv_planned_call *calls;
    const cv_tile *tiles; /* each call's */
    int64_t elements;
} chain;

static void run_strips(const void *context, const cv_tile *own, int64_t begin, int64_t end)
{
    const chain *work = context;
    cv_tile strips[CV_LONGEST_CHAIN];
    for (int c = 0; c < work->calls->chain_length; c++) {
        strips[c] = work->tiles[c];
        strips[c].scratch = own->scratch;
    }

    for (int64_t first = begin * CV_STRIP_ELEMENTS; first < end * CV_STRIP_ELEMENTS; first += CV_STRIP_ELEMENTS) {
        const int64_t count = cv_min(CV_STRIP_ELEMENTS, work->elements - first);
        for (int c = 0; c < work->calls->chain_length; c++) {
            cv_move_to_strip(&work->calls[c], &work->tiles[c], first, count, &strips[c]);
            work->calls[c].kernel->run(&work->calls[c], &strips[c]);
        }
    }
}

static void run_chain(cv_planned_call *calls, const cv_tile *tiles)
{
    chain work = {.calls = calls, .tiles = tiles};
    work.elements = tiles[0].rows * cv_shape_count(calls->call->out[0].type.shape);

    const int64_t strip_floats = (int64_t)CV_STRIP_BYTES / sizeof(float);
    int64_t strips = cv_ceil_div(work.elements, CV_STRIP_ELEMENTS);
    cv_share(&tiles[0], strips, calls->chain_length * strip_floats, run_strips, &work);
}

static void run_calls(const slice_work *work, position at, int thread, cv_prefetch_queue *prefetch)
{
    cv_plan *plan = work->plan;
    const cv_tile bare = bare_tile(plan, thread, prefetch);

    for (int i = 0; i < plan->segment.call_count;) {
        cv_planned_call *planned = &plan->calls[i];
        int count = planned->chain_length > 0 ? planned->chain_length : 1;

        cv_tile tiles[CV_LONGEST_CHAIN];
        for (int c = 0; c < count; c++) {
            tiles[c] = bare;
            place_tile(work, planned + c, at, &tiles[c]);
        }

        double start = start_clock(plan);
        if (planned->chain_length > 0)
            run_chain(planned, tiles);
        else
            planned->kernel->run(planned, &tiles[0]);
        stop_clock(plan, planned, count, start);
        i += count;
    }
}

/* The tile that the thread is likely to take next. It may lie beyond the rank's slices. */
static position tile_after(const slice_work *work, position at)
{
    int64_t row = at.row + work->plan->segment.tile_rows;
    if (row < work->rows[at.slice])
        return (position){.slice = at.slice, .row = row};

    int direction = work->plan->cpu->backwards ? -1 : 1;
    return (position){.slice = at.slice + direction, .row = 0};
}

static cv_prefetch_queue prefetch_after(const slice_work *work, position at)
{
    const cv_plan *plan = work->plan;
    cv_prefetch_queue queue = {0};
    if (!plan->segment.per_slice)
        return queue;
    position next = tile_after(work, at);
    if (next.slice < 0 || next.slice >= plan->segment.slices)
        return queue;

    int64_t rows = cv_min(plan->segment.tile_rows, work->rows[next.slice] - next.row);
    for (int i = plan->prefetched_count - 1; i >= 0; i--) {
        const cv_operand *operand = plan->prefetched[i];
        const char *begin = locate(plan, operand, next);
        cv_queue_prefetch(&queue, begin, begin + rows * cv_type_bytes(&operand->type));
    }
    return queue;
}

static void zero_partial_sums(const cv_plan *plan, int slice)
{
    for (int c = 0; c < plan->segment.call_count; c++) {
        const cv_call *call = &plan->segment.calls[c];
        for (int i = 0; i < call->output_count; i++) {
            const cv_operand *out = &call->out[i];
            if (out->type.scope == CV_PARTIAL)
                memset(locate(plan, out, (position){.slice = slice}), 0, cv_type_bytes(&out->type));
        }
    }
}

/* A workspace goes with the thread, unless there are fewer slices than threads. */
static char *workspace_of(const slice_work *work, int item, int thread)
{
    const cv_cpu *cpu = work->plan->cpu;
    int part = work->busy_count < cpu->base.threads ? item : thread;
    return cpu->workspace.data + part * work->plan->workspace_bytes;
}

static void run_slice(void *context, int item, int thread)
{
    const slice_work *work = context;
    cv_plan *plan = work->plan;
    position at = {.slice = plan->busy_slices[item], .workspace = workspace_of(work, item, thread)};

    for (; at.row < rows_of(work, at.slice); at.row += plan->segment.tile_rows) {
        cv_prefetch_queue prefetch = prefetch_after(work, at);
        for (int32_t turn = 0; turn < cv_segment_turns(&plan->segment); turn++)
            run_calls(work, at, thread, &prefetch);
    }
}

static void run_slices(cv_plan *plan, const int64_t *rows, int slices)
{
    slice_work work = {.plan = plan, .rows = rows};
    for (int slice = 0; slice < slices; slice++) {
        if (rows_of(&work, slice) > 0)
            plan->busy_slices[work.busy_count++] = slice;
        else
            zero_partial_sums(plan, slice);
    }
    cv_threads_run_either_way(plan->cpu->pool, work.busy_count, run_slice, &work, plan->cpu->backwards);
}

/* The whole batch at once is one item, whose loops all the threads share. */
static void run_whole_batch(void *context, int item, int thread)
{
    const slice_work *work = context;
    cv_plan *plan = work->plan;
    cv_planned_call *product = &plan->calls[0];

    cv_prefetch_queue nothing = {0};
    cv_tile tile = bare_tile(plan, thread, &nothing);
    cv_whole_batch whole = {.segment = &plan->segment, .rows = work->rows};

    double start = start_clock(plan);
    product->kernel->run_whole_batch(product, &whole, &tile);
    stop_clock(plan, product, 1, start);
}

bool cv_cpu_run(cv_backend *backend, cv_plan *plan, const int64_t *rows, cv_error *err)
{
    cv_cpu *cpu = plan->cpu;
    const cv_segment *segment = &plan->segment;
    const int slices = segment->per_slice ? segment->slices : 1;
    if (slices == 0)
        return true;

    /* Each run begins with the slices that the one before ended with, which are still in cache. */
    if (segment->per_slice)
        cpu->backwards = !cpu->backwards;

    pack(plan);
    if (segment->is_whole_batch)
        cv_threads_run(cpu->pool, 1, run_whole_batch, &(slice_work){.plan = plan, .rows = rows});
    else
        run_slices(plan, rows, slices);

    /* A failure is this run's own, and the plan is still good for other samples. */
    bool ok = true;
    for (int i = segment->call_count - 1; i >= 0; i--) {
        if (plan->calls[i].failure)
            ok = cv_fail(err, "%s", atomic_exchange(&plan->calls[i].failure, NULL));
    }
    return ok;
}
