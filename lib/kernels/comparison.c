/* A back end that checks another, one primitive at a time. Its memory and its results are those of the reference. Each
 * call is also run alone on the device, on copies of the same operands, so one wrong primitive makes no other look
 * wrong.
 */
#include "kernels/comparison.h"
#include "base/memory.h"
#include "ops/registry.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPERANDS = CV_MAX_INPUTS + CV_MAX_OUTPUTS };
enum { REFERENCE, DEVICE, SIDES };

typedef struct {
    cv_backend base;
    cv_backend *sides[SIDES];
    cv_primitive_error *errors;
} comparison;

/* A call with its operands side by side in a slice of the plan's buffers. */
typedef struct {
    const cv_call *original;
    size_t offsets[MOST_OPERANDS];
    cv_call calls[SIDES];
    cv_plan *plans[SIDES];
} lone_call;

struct cv_plan {
    cv_segment segment;
    int slices;
    size_t stride;
    char *buffers[SIDES];
    char *downloaded; /* the device's buffer, after a call */
    char *locals;     /* each slice's values that the segment does not store */
    lone_call *calls;
    cv_arena arena;
};

static int operand_count(const cv_call *call)
{
    return call->input_count + call->output_count;
}

/* The inputs, and then the outputs. */
static const cv_operand *operand_at(const cv_call *call, int index)
{
    return index < call->input_count ? &call->in[index] : &call->out[index - call->input_count];
}

static size_t bytes_of(const cv_operand *operand, int64_t rows)
{
    return cv_type_bytes(&operand->type) * (operand->type.scope == CV_ROWS ? rows : 1);
}

static int slices_of(const cv_plan *plan, const cv_operand *operand)
{
    return operand->type.scope == CV_SHARED ? 1 : plan->slices;
}

static char *home_of(const cv_plan *plan, const cv_operand *operand, int slice)
{
    if (!operand->data)
        return plan->locals + slice * plan->segment.local_bytes + operand->local_offset;
    return operand->data + slice * plan->segment.slice_stride;
}

static int duty_of(const cv_call *call)
{
    return cv_duty_of(call->op, call->attributes);
}

static bool blame(const cv_call *call, cv_error *err)
{
    cv_error_prefix(err, "the primitive %s", cv_duty_name(duty_of(call)).text);
    return false;
}

static void lay_out(cv_plan *plan)
{
    for (int c = 0; c < plan->segment.call_count; c++) {
        lone_call *lone = &plan->calls[c];
        lone->original = &plan->segment.calls[c];

        int64_t most_rows = cv_call_rows(lone->original, plan->segment.tile_rows);
        size_t used = 0;
        for (int i = 0; i < operand_count(lone->original); i++) {
            lone->offsets[i] = used;
            used += cv_round_up(bytes_of(operand_at(lone->original, i), most_rows), CV_ALIGNMENT);
        }
        plan->stride = cv_max(plan->stride, used);
    }
}

static bool plan_side(const cv_plan *plan, lone_call *lone, int side, cv_backend *backend, cv_error *err)
{
    cv_call *call = &lone->calls[side];
    *call = *lone->original;
    for (int i = 0; i < call->input_count; i++)
        call->in[i].data = plan->buffers[side] + lone->offsets[i];
    for (int i = 0; i < call->output_count; i++)
        call->out[i].data = plan->buffers[side] + lone->offsets[call->input_count + i];

    cv_segment segment = plan->segment;
    segment.calls = call;
    segment.call_count = 1;
    segment.slice_stride = plan->stride;
    segment.local_bytes = 0;
    segment.turns = 1;
    lone->plans[side] = backend->ops->plan(backend, &segment, err);
    return lone->plans[side] || blame(call, err);
}

static bool plan_calls(const comparison *self, cv_plan *plan, cv_error *err)
{
    plan->calls = cv_arena_alloc(&plan->arena, plan->segment.call_count, sizeof(lone_call), err);
    if (!plan->calls)
        return false;
    lay_out(plan);

    plan->downloaded = cv_arena_alloc(&plan->arena, plan->slices, plan->stride, err);
    plan->locals = cv_arena_alloc(&plan->arena, plan->slices, plan->segment.local_bytes, err);
    if (!plan->downloaded || !plan->locals)
        return false;

    for (int side = 0; side < SIDES; side++) {
        cv_backend *backend = self->sides[side];
        plan->buffers[side] = backend->ops->alloc(backend, plan->slices * plan->stride, err);
        if (!plan->buffers[side])
            return false;

        for (int c = 0; c < plan->segment.call_count; c++)
            if (!plan_side(plan, &plan->calls[c], side, backend, err))
                return false;
    }
    return true;
}

static void drop(cv_backend *backend, cv_plan *plan)
{
    if (!plan)
        return;
    for (int side = 0; side < SIDES; side++) {
        cv_backend *owner = ((comparison *)backend)->sides[side];
        for (int c = 0; plan->calls && c < plan->segment.call_count; c++)
            owner->ops->drop(owner, plan->calls[c].plans[side]);
        owner->ops->release(owner, plan->buffers[side], plan->slices * plan->stride);
    }
    cv_arena_free(&plan->arena);
    free(plan);
}

static cv_plan *plan_segment(cv_backend *backend, const cv_segment *segment, cv_error *err)
{
    cv_plan *plan = cv_alloc(1, sizeof *plan, err);
    if (!plan)
        return NULL;

    plan->segment = *segment;
    plan->slices = segment->per_slice ? segment->slices : 1;
    if (plan_calls((comparison *)backend, plan, err))
        return plan;
    drop(backend, plan);
    return NULL;
}

static double number_at(const char *data, cv_dtype dtype, size_t index)
{
    return dtype == CV_F64 ? ((const double *)data)[index] : ((const float *)data)[index];
}

static size_t numbers_in(size_t bytes, cv_dtype dtype)
{
    return bytes / (dtype == CV_F64 ? sizeof(double) : sizeof(float));
}

static double largest_finite(const char *data, size_t bytes, cv_dtype dtype)
{
    double largest = 0;
    for (size_t i = 0; i < numbers_in(bytes, dtype); i++)
        if (isfinite(number_at(data, dtype, i)))
            largest = fmax(largest, fabs(number_at(data, dtype, i)));
    return largest;
}

static double largest_difference(const char *got, const char *want, size_t bytes, cv_dtype dtype)
{
    double largest = 0;
    for (size_t i = 0; i < numbers_in(bytes, dtype); i++) {
        double a = number_at(got, dtype, i), b = number_at(want, dtype, i);
        if (a == b || (isnan(a) && isnan(b)))
            continue;
        largest = isfinite(a) && isfinite(b) ? fmax(largest, fabs(a - b)) : INFINITY;
    }
    return largest;
}

/* A plain sum may cancel, as the gradient of a bias before batch norm does, so it is also judged by its terms. */
static double largest_term(const cv_plan *plan, const lone_call *lone, int slice, int64_t rows)
{
    if (lone->original->op->primitive != CV_OP_REDUCE)
        return 0;

    const cv_operand *terms = &lone->original->in[0];
    return largest_finite(plan->buffers[REFERENCE] + slice * plan->stride,
                          bytes_of(terms, cv_call_rows(lone->original, rows)), terms->type.dtype);
}

static void gather_operands(const cv_plan *plan, const lone_call *lone, const int64_t *rows)
{
    for (int i = 0; i < operand_count(lone->original); i++) {
        const cv_operand *operand = operand_at(lone->original, i);
        for (int slice = 0; slice < slices_of(plan, operand); slice++)
            memcpy(plan->buffers[REFERENCE] + slice * plan->stride + lone->offsets[i], home_of(plan, operand, slice),
                   bytes_of(operand, cv_call_rows(lone->original, rows[slice])));
    }
}

/* Notes how far the device's results are from the reference's, and sends the reference's home. */
static void take_results(const cv_plan *plan, const lone_call *lone, const int64_t *rows, cv_primitive_error *error)
{
    error->calls++;
    for (int i = lone->original->input_count; i < operand_count(lone->original); i++) {
        const cv_operand *operand = operand_at(lone->original, i);
        for (int slice = 0; slice < slices_of(plan, operand); slice++) {
            size_t at = slice * plan->stride + lone->offsets[i],
                   bytes = bytes_of(operand, cv_call_rows(lone->original, rows[slice]));
            const char *want = plan->buffers[REFERENCE] + at;
            double difference = largest_difference(plan->downloaded + at, want, bytes, operand->type.dtype);
            double size =
                fmax(largest_finite(want, bytes, operand->type.dtype), largest_term(plan, lone, slice, rows[slice]));
            if (difference > 0)
                error->worst = fmax(error->worst, difference / size);

            memcpy(home_of(plan, operand, slice), want, bytes);
        }
    }
}

static bool run_turn(cv_backend *backend, cv_plan *plan, const int64_t *rows, cv_error *err)
{
    const comparison *self = (const comparison *)backend;
    cv_backend *device = self->sides[DEVICE], *reference = self->sides[REFERENCE];
    size_t bytes = plan->slices * plan->stride;

    for (const lone_call *lone = plan->calls; lone < plan->calls + plan->segment.call_count; lone++) {
        gather_operands(plan, lone, rows);
        device->ops->upload(device, plan->buffers[DEVICE], plan->buffers[REFERENCE], bytes);
        if (!device->ops->run(device, lone->plans[DEVICE], rows, err))
            return blame(lone->original, err);
        device->ops->download(device, plan->downloaded, plan->buffers[DEVICE], bytes);
        if (!device->ops->status(device, err))
            return blame(lone->original, err);

        if (!reference->ops->run(reference, lone->plans[REFERENCE], rows, err))
            return false;
        take_results(plan, lone, rows, &self->errors[duty_of(lone->original)]);
    }
    return true;
}

static bool run(cv_backend *backend, cv_plan *plan, const int64_t *rows, cv_error *err)
{
    for (int32_t turn = 0; turn < cv_segment_turns(&plan->segment); turn++)
        if (!run_turn(backend, plan, rows, err))
            return false;
    return true;
}

/* The rest is the reference's work alone. */

static cv_backend *reference_of(cv_backend *backend)
{
    return ((comparison *)backend)->sides[REFERENCE];
}

static void *alloc(cv_backend *backend, size_t bytes, cv_error *err)
{
    return reference_of(backend)->ops->alloc(reference_of(backend), bytes, err);
}

static void release(cv_backend *backend, void *data, size_t bytes)
{
    reference_of(backend)->ops->release(reference_of(backend), data, bytes);
}

static bool status(cv_backend *backend, cv_error *err)
{
    return reference_of(backend)->ops->status(reference_of(backend), err);
}

static void copy(cv_backend *backend, void *to, const void *from, size_t bytes)
{
    reference_of(backend)->ops->upload(reference_of(backend), to, from, bytes);
}

static void add(cv_backend *backend, void *to, const void *from, size_t bytes, cv_dtype dtype)
{
    reference_of(backend)->ops->add(reference_of(backend), to, from, bytes, dtype);
}

static void add_tree(cv_backend *backend, const cv_tree_sum *sum)
{
    reference_of(backend)->ops->add_tree(reference_of(backend), sum);
}

static void step(cv_backend *backend, const cv_step_call *call)
{
    reference_of(backend)->ops->step(reference_of(backend), call);
}

static void average(cv_backend *backend, float *averages, const float *weights, int64_t count, float decay)
{
    reference_of(backend)->ops->average(reference_of(backend), averages, weights, count, decay);
}

static void close_comparison(cv_backend *backend)
{
    reference_of(backend)->ops->close(reference_of(backend));
    free(backend);
}

/* It fuses nothing and takes each slice whole, so that the calls are ones that every back end has. */
static const cv_backend_ops comparison_ops = {
    .tile_bytes = CV_WHOLE_SLICE,
    .steps_between_checks = 1,
    .close = close_comparison,
    .status = status,
    .alloc = alloc,
    .release = release,
    .upload = copy,
    .download = copy,
    .add = add,
    .add_tree = add_tree,
    .plan = plan_segment,
    .run = run,
    .drop = drop,
    .step = step,
    .average = average,
};

cv_backend *cv_comparison_open(cv_backend *reference, cv_backend *device, cv_primitive_error *errors, cv_error *err)
{
    comparison *self = cv_alloc(1, sizeof *self, err);
    if (!self)
        return NULL;

    self->base = (cv_backend){.ops = &comparison_ops, .device = "cpu", .threads = 1, .deterministic = true};
    self->sides[REFERENCE] = reference;
    self->sides[DEVICE] = device;
    self->errors = errors;
    return &self->base;
}
