/* Rolling: each line of the last axis moves as two blocks. */
#include "ops/resample/roll.h"
#include "device/cpu/share.h"

/* The entry of x that goes to entry `to`. Both count through the first `ndim` axes, and then on through the samples. */
static int64_t source_of(const cv_roll *op, int ndim, int64_t to)
{
    int64_t from = 0;
    int64_t stride = 1;
    for (int axis = ndim - 1; axis >= 0; axis--) {
        int64_t index = to % op->size[axis] - op->shift[axis];
        from += (index < 0 ? index + op->size[axis] : index) * stride;
        stride *= op->size[axis];
        to /= op->size[axis];
    }
    return from + to * stride;
}

static void copy_scaled(float *restrict to, const float *restrict from, int64_t count, float scale)
{
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        to[i] = cv_roll_scaled(from[i], scale);
}

static void roll_lines(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const cv_roll *op = context;
    const int last = op->ndim - 1;
    const int64_t length = op->size[last];
    const int64_t shift = op->shift[last];

    for (int64_t line = begin; line < end; line++) {
        const float *from = (const float *)tile->in[0] + source_of(op, last, line) * length;
        float *to = (float *)tile->out[0] + line * length;
        copy_scaled(to, from + length - shift, shift, op->scale);
        copy_scaled(to + shift, from, length - shift, op->scale);
    }
}

static void roll_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_roll *op = planned->call->attributes;
    int64_t lines = tile->rows;
    for (int axis = 0; axis < op->ndim - 1; axis++)
        lines *= op->size[axis];
    cv_share(tile, lines, 2 * op->size[op->ndim - 1], roll_lines, op);
}

const cv_kernel CV_FOR_ISA(cv_roll_definition) = {.run = roll_run};
