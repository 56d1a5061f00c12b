/* The fast path of resampling. The lanes run along the floats of an entry. */
#include "ops/resample/resample.h"
#include "device/cpu/share.h"
#include "device/cpu/simd/simd.h"

/* An entry is `inner` floats. `taps` and `y` are at the first of those to make. */
CV_INLINE void resample_line(const cv_along *op, int64_t inner, const cv_tap *taps, int64_t entries, const float *x,
                             float *y)
{
    for (; entries > 0; entries--) {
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

static void resample_entries(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const cv_along op = *(const cv_along *)context;
    for (int64_t entry = begin; entry < end;) {
        const int64_t entries = cv_min(end - entry, op.out - entry % op.out);
        const cv_tap *taps = (const cv_tap *)tile->in[1] + entry % op.out * op.taps;
        const float *x = (const float *)tile->in[0] + entry / op.out * op.in * op.inner;
        float *y = (float *)tile->out[0] + entry * op.inner;

        /* The entries of a last axis are one real or complex number, and have code of their own. */
        if (op.inner == 1)
            resample_line(&op, 1, taps, entries, x, y);
        else if (op.inner == 2)
            resample_line(&op, 2, taps, entries, x, y);
        else
            resample_line(&op, op.inner, taps, entries, x, y);
        entry += entries;
    }
}

static void resample_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_along *op = planned->call->attributes;
    cv_share(tile, tile->rows * op->outer * op->out, (1 + op->taps) * cv_max(op->inner, CV_LANES), resample_entries,
             op);
}

const cv_kernel CV_FOR_ISA(cv_resample_kernel) = {.run = resample_run};
