/* The definition of resampling: each output is a chain over the taps in its row of the table. */
#include "ops/resample/resample.h"
#include "device/cpu/kernel.h"

#include <math.h>

static void run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_along *op = planned->call->attributes;
    float *y = tile->out[0];

    for (int64_t entry = 0; entry < tile->rows * op->outer * op->out; entry++) {
        const float *line = (const float *)tile->in[0] + entry / op->out * op->in * op->inner;
        const cv_tap *taps = (const cv_tap *)tile->in[1] + entry % op->out * op->taps;

        for (int64_t j = 0; j < op->inner; j++) {
            float sum = 0;
            for (int64_t t = 0; t < op->taps && taps[t].index != CV_NO_TAP; t++)
                sum = fmaf(taps[t].weight, line[taps[t].index * op->inner + j], sum);
            y[entry * op->inner + j] = sum;
        }
    }
}

const cv_kernel CV_FOR_ISA(cv_resample_definition) = {.run = run};
