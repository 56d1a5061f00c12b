/* A circular shift along one axis, by each sample's own amount. */
#include "device/cpu/kernel.h"
#include "ops/resample/along.h"

#include <string.h>

/* From 0 up to `length`, also for a negative amount. */
static int64_t modulo(int64_t amount, int64_t length)
{
    return (amount % length + length) % length;
}

static void shift_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_along *op = planned->call->attributes;
    const int64_t line_floats = op->in * op->inner;
    const float *x = tile->in[0];
    const float *amounts = tile->in[1];
    float *y = tile->out[0];

    for (int64_t row = 0; row < tile->rows; row++) {
        /* So many floats leave each line at its end, and come back at its start. */
        int64_t wrapped = modulo((int64_t)amounts[row], op->in) * op->inner;
        int64_t moved = line_floats - wrapped;

        for (int64_t line = 0; line < op->outer; line++) {
            memcpy(y + wrapped, x, moved * sizeof(float));
            memcpy(y, x + moved, wrapped * sizeof(float));
            x += line_floats;
            y += line_floats;
        }
    }
}

const cv_kernel CV_FOR_ISA(cv_shift_definition) = {.run = shift_run};
