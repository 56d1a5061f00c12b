/* Joining two values along one axis. */
#include "device/cpu/kernel.h"
#include "ops/resample/along.h"

#include <string.h>

static void concat_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_along *op = planned->call->attributes;
    const int64_t a_floats = op->in * op->inner;
    const int64_t b_floats = (op->out - op->in) * op->inner;
    const float *a = tile->in[0];
    const float *b = tile->in[1];
    float *y = tile->out[0];

    for (int64_t lines = tile->rows * op->outer; lines > 0; lines--) {
        memcpy(y, a, a_floats * sizeof(float));
        memcpy(y + a_floats, b, b_floats * sizeof(float));
        a += a_floats;
        b += b_floats;
        y += a_floats + b_floats;
    }
}

const cv_kernel CV_FOR_ISA(cv_concat_kernel) = {.run = concat_run};
