#include "device/cpu/step.h"
#include "device/average.h"
#include "device/chunks.h"
#include "device/cpu/state.h"
#include "device/decide.h"

/* The norm */

typedef struct {
    const cv_kernel_set *set;
    const float *values;
    cv_chunks chunks;
    double *sums; /* by chunk */
} squaring;

static void square_chunk(void *context, int chunk, int thread)
{
    const squaring *work = context;
    const float *values = work->values + cv_chunk_start(&work->chunks, chunk);
    work->sums[chunk] = work->set->sum_squares(values, cv_chunk_length(&work->chunks, chunk));
}

static double sum_squares(const cv_cpu *cpu, const float *values, int64_t count)
{
    double sums[CV_MAX_CHUNKS];
    squaring work = {.set = cpu->set, .values = values, .chunks = cv_chunks_of(count), .sums = sums};
    cv_threads_run(cpu->pool, work.chunks.count, square_chunk, &work);

    double total = 0;
    for (int chunk = 0; chunk < work.chunks.count; chunk++)
        total += sums[chunk];
    return total;
}

/* The norm goes from the output back, the way that a bad gradient spreads, so the culprit is where it began. */
static void decide(const cv_cpu *cpu, const cv_step_call *call)
{
    double squares = 0;
    int culprit = -1;
    for (int i = call->span_count - 1; i >= 0; i--) {
        squares += sum_squares(cpu, call->gradients + call->spans[i].offset, call->spans[i].count);
        if (culprit < 0 && !isfinite(squares))
            culprit = i;
    }
    cv_step_decide(call, squares, culprit);
}

/* The update */

typedef struct {
    cv_update_kernel *kernel;
    const cv_step_call *call;
    const cv_span *span;
    cv_chunks chunks;
    atomic_bool overflowed;
} updating;

static void update_chunk(void *context, int chunk, int thread)
{
    updating *work = context;
    const cv_step_call *call = work->call;
    const int64_t start = work->span->offset + cv_chunk_start(&work->chunks, chunk);

    cv_update_target target = {
        .weights = call->weights + start,
        .gradients = call->gradients + start,
        .count = cv_chunk_length(&work->chunks, chunk),
    };
    for (int slot = 0; slot < call->slot_count; slot++)
        target.slots[slot] = call->slots[slot] + start;

    if (!work->kernel(call, work->span, &target))
        work->overflowed = true;
}

static void update_span(const cv_cpu *cpu, cv_update_kernel *kernel, const cv_step_call *call, cv_span *span)
{
    updating work = {.kernel = kernel, .call = call, .span = span, .chunks = cv_chunks_of(span->count)};
    cv_threads_run(cpu->pool, work.chunks.count, update_chunk, &work);
    if (work.overflowed)
        span->overflowed_at = call->step;
}

static cv_update_kernel *kernel_for(const cv_kernel_set *set, int rule)
{
    if (rule < 0 || rule >= set->update_count)
        return NULL;
    return set->updates[rule];
}

void cv_cpu_step(cv_backend *backend, const cv_step_call *call)
{
    cv_cpu *cpu = (cv_cpu *)backend;
    cv_update_kernel *kernel = kernel_for(cpu->set, call->rule);
    if (!kernel) {
        cv_fail(&cpu->error, "the CPU back end has no update rule for the optimizer %s", call->optimizer);
        return;
    }

    decide(cpu, call);
    if (call->status->failure)
        return;
    for (int i = 0; i < call->span_count; i++)
        update_span(cpu, kernel, call, &call->spans[i]);
}

/* The moving average */

typedef struct {
    float *averages;
    const float *weights;
    float decay;
    cv_chunks chunks;
} averaging;

static void average_chunk(void *context, int chunk, int thread)
{
    const averaging *work = context;
    const float decay = work->decay;
    int64_t start = cv_chunk_start(&work->chunks, chunk);
    int64_t end = start + cv_chunk_length(&work->chunks, chunk);

    for (int64_t i = start; i < end; i++)
        work->averages[i] = cv_moved_average(work->averages[i], work->weights[i], decay);
}

void cv_cpu_average(cv_backend *backend, float *averages, const float *weights, int64_t count, float decay)
{
    const cv_cpu *cpu = (cv_cpu *)backend;
    averaging work = {.averages = averages, .weights = weights, .decay = decay, .chunks = cv_chunks_of(count)};
    cv_threads_run(cpu->pool, work.chunks.count, average_chunk, &work);
}
