/* Max pooling and its adjoint. A table, made with the plan, has the input pixel under each tap of each output pixel of
 * a sample, or -1 in the padding. The tap that wins is an output too, as a float, and the adjoint reads it back. */
#include "base/memory.h"
#include "device/cpu/kernel.h"
#include "device/cpu/simd/simd.h"
#include "ops/pool/taps.h"

#include <stdlib.h>
#include <string.h>

static bool max_pool_plan(cv_planned_call *planned, cv_error *err)
{
    const cv_window *w = planned->call->attributes;
    const int64_t pixels = cv_volume(w->out);
    const int64_t taps = cv_volume(w->kernel);

    int64_t *table = cv_alloc(pixels, taps * sizeof(int64_t), err);
    if (!table)
        return false;
    for (int64_t pixel = 0; pixel < pixels; pixel++) {
        for (int64_t tap = 0; tap < taps; tap++)
            table[pixel * taps + tap] = cv_window_partner(w, pixel, tap, false);
    }

    planned->state = table;
    planned->scratch_bytes = w->in_channels * sizeof(double);
    return true;
}

static void max_pool_drop(cv_planned_call *planned)
{
    free(planned->state);
}

/* For each channel of one window, finds the first tap with the largest key. `under` is the window's row of the table,
 * and `best_keys` is scratch. */
CV_INLINE void find_winners(const int64_t *under, int64_t taps, int64_t channels, int64_t parts,
                            const float *restrict x, float *restrict winners, double *restrict best_keys)
{
    int64_t first_inside = 0;
    while (under[first_inside] < 0)
        first_inside++;

    for (int64_t c = 0; c < channels; c++) {
        best_keys[c] = -INFINITY;
        winners[c] = (float)first_inside;
    }

    for (int64_t tap = first_inside; tap < taps; tap++) {
        if (under[tap] < 0)
            continue;

        /* Selections and no branch, so that the loop vectorises. */
        const float *pixel = x + under[tap] * channels * parts;
        const float this_tap = (float)tap;
        for (int64_t c = 0; c < channels; c++) {
            double key = cv_max_pool_key(pixel + c * parts, parts == 2);
            winners[c] = key > best_keys[c] ? this_tap : winners[c];
            best_keys[c] = key > best_keys[c] ? key : best_keys[c];
        }
    }
}

CV_INLINE void pool_sample(const cv_planned_call *planned, int64_t parts, const float *restrict x, float *restrict y,
                           float *restrict winners, double *restrict best_keys)
{
    const cv_window *w = planned->call->attributes;
    const int64_t channels = w->in_channels;
    const int64_t taps = cv_volume(w->kernel);
    const int64_t *under = planned->state;

    for (int64_t pixels = cv_volume(w->out); pixels > 0; pixels--) {
        find_winners(under, taps, channels, parts, x, winners, best_keys);
        for (int64_t c = 0; c < channels; c++) {
            int64_t source = under[(int)winners[c]];
            memcpy(y + c * parts, x + (source * channels + c) * parts, parts * sizeof(float));
        }

        under += taps;
        y += channels * parts;
        winners += channels;
    }
}

static void max_pool_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_window *w = planned->call->attributes;
    const int64_t in_elements = cv_volume(w->in) * w->in_channels;
    const int64_t out_elements = cv_volume(w->out) * w->in_channels;
    const float *x = tile->in[0];
    float *y = tile->out[0];
    float *winners = tile->out[1];

    for (int64_t row = 0; row < tile->rows; row++) {
        int64_t in_at = row * in_elements;
        int64_t out_at = row * out_elements;
        if (planned->call->in[0].type.dtype == CV_C64)
            pool_sample(planned, 2, x + 2 * in_at, y + 2 * out_at, winners + out_at, tile->scratch);
        else
            pool_sample(planned, 1, x + in_at, y + out_at, winners + out_at, tile->scratch);
    }
}

static void max_pool_grad_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_window *w = planned->call->attributes;
    const cv_type *result = &planned->call->out[0].type;
    const int64_t channels = w->in_channels;
    const int64_t parts = cv_dtype_parts(result->dtype);
    const int64_t taps = cv_volume(w->kernel);
    const int64_t *table = planned->state;

    const float *dy = tile->in[0];
    const float *winners = tile->in[1];
    float *dx = tile->out[0];
    memset(dx, 0, tile->rows * cv_type_bytes(result));

    for (int64_t row = 0; row < tile->rows; row++) {
        for (int64_t pixel = 0; pixel < cv_volume(w->out); pixel++) {
            const int64_t *under = table + pixel * taps;
            for (int64_t c = 0; c < channels; c++) {
                int64_t source = under[(int)winners[c]];
                float *to = dx + (source * channels + c) * parts;
                to[0] += dy[0];
                if (parts == 2)
                    to[1] += dy[1];
                dy += parts;
            }
            winners += channels;
        }
        dx += cv_volume(w->in) * channels * parts;
    }
}

const cv_kernel CV_FOR_ISA(cv_max_pool_kernel) = {
    .plan = max_pool_plan,
    .run = max_pool_run,
    .drop = max_pool_drop,
};

const cv_kernel CV_FOR_ISA(cv_max_pool_grad_kernel) = {
    .plan = max_pool_plan,
    .run = max_pool_grad_run,
    .drop = max_pool_drop,
};
