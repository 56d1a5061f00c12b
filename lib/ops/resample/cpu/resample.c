/* Resampling along one axis: each output entry is a weighted sum of the input entries that its row of a table names. */
#include "ops/resample/resample.h"
#include "device/cpu/kernel.h"
#include "device/cpu/simd/simd.h"

/* An entry is `inner` floats. */
CV_INLINE void resample_line(const cv_along *op, int64_t inner, const cv_tap *table, const float *x, float *y)
{
    const cv_tap *taps = table;
    for (int64_t i = 0; i < op->out; i++) {
        for (int64_t j = 0; j < inner; j += CV_LANES) {
            cv_vec sum = {0};
            for (int64_t t = 0; t < op->taps && taps[t].index >= 0; t++) {
                cv_vec entry = cv_load_up_to(x + taps[t].index * inner + j, inner - j);
                sum = cv_fma(cv_splat(taps[t].weight), entry, sum);
            }
            cv_store_up_to(y + j, sum, inner - j);
        }

        taps += op->taps;
        y += inner;
    }
}

static void resample_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_along op = *(const cv_along *)planned->call->attributes;
    const float *x = tile->in[0];
    const cv_tap *table = tile->in[1];
    float *y = tile->out[0];

    for (int64_t lines = tile->rows * op.outer; lines > 0; lines--) {
        /* The entries of a last axis are one real or complex number, and have code of their own. */
        if (op.inner == 1)
            resample_line(&op, 1, table, x, y);
        else if (op.inner == 2)
            resample_line(&op, 2, table, x, y);
        else
            resample_line(&op, op.inner, table, x, y);

        x += op.in * op.inner;
        y += op.out * op.inner;
    }
}

const cv_kernel CV_FOR_ISA(cv_resample_kernel) = {.run = resample_run};
