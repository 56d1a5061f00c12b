/* Joining two values along one axis. */
#include "device/cpu/share.h"
#include "ops/resample/along.h"

#include <string.h>

static void join_lines(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const cv_along *op = context;
    const int64_t a_floats = op->in * op->inner;
    const int64_t b_floats = (op->out - op->in) * op->inner;

    for (int64_t line = begin; line < end; line++) {
        float *y = (float *)tile->out[0] + line * (a_floats + b_floats);
        memcpy(y, (const float *)tile->in[0] + line * a_floats, a_floats * sizeof(float));
        memcpy(y + a_floats, (const float *)tile->in[1] + line * b_floats, b_floats * sizeof(float));
    }
}

static void concat_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_along *op = planned->call->attributes;
    cv_share(tile, tile->rows * op->outer, 2 * op->out * op->inner, join_lines, op);
}

const cv_kernel CV_FOR_ISA(cv_concat_definition) = {.run = concat_run};
