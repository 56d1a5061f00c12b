/* Max pooling and its adjoint. A table has the input pixel under each tap of each output pixel of a sample. */
#include "device/cpu/kernels/kernels.h"
#include "device/cpu/kernels/simd.h"
#include "ops/windows.h"

static bool max_pool_plan(cv_step *step, cv_error *err)
{
    const cv_window *w = &step->call->op.window;
    int64_t taps = cv_volume(w->kernel),
            *table = step->state = cv_alloc(cv_volume(w->out), taps * sizeof(int64_t), err);
    for (int64_t i = 0; table && i < cv_volume(w->out) * taps; i++)
        table[i] = cv_window_partner(w, i / taps, i % taps, false);
    step->scratch_bytes = w->in_channels * sizeof(double);
    return table != NULL;
}

static void max_pool_drop(cv_step *step)
{
    free(step->state);
}

CV_INLINE void pick_sample(const cv_step *step, int64_t parts, const float *restrict x, float *restrict y,
                           float *restrict picks, double *restrict best)
{
    const cv_window *w = &step->call->op.window;
    const int64_t *under = step->state, channels = w->in_channels, taps = cv_volume(w->kernel);
    for (int64_t pixels = cv_volume(w->out); pixels > 0;
         pixels--, under += taps, y += channels * parts, picks += channels) {
        int64_t first = 0;
        while (under[first] < 0)
            first++;
        for (int64_t c = 0; c < channels; c++) {
            best[c] = -INFINITY;
            picks[c] = (float)first;
        }
        for (int64_t tap = first; tap < taps; tap++) {
            if (under[tap] < 0)
                continue;
            const float *pixel = x + under[tap] * channels * parts, label = (float)tap;
            for (int64_t c = 0; c < channels; c++) {
                double rank = cv_max_pool_key(pixel + c * parts, parts == 2);
                picks[c] = rank > best[c] ? label : picks[c];
                best[c] = rank > best[c] ? rank : best[c];
            }
        }
        for (int64_t c = 0; c < channels; c++)
            memcpy(y + c * parts, x + (under[(int)picks[c]] * channels + c) * parts, parts * sizeof(float));
    }
}

static void max_pool_run(cv_step *step, const cv_tile *tile)
{
    const cv_window *w = &step->call->op.window;
    int64_t large = cv_volume(w->in) * w->in_channels, small = cv_volume(w->out) * w->in_channels;
    const float *x = tile->in[0];
    float *y = tile->out[0], *picks = tile->out[1];
    for (int64_t row = 0; row < tile->rows; row++)
        if (step->call->in[0].type.dtype == CV_C64)
            pick_sample(step, 2, x + 2 * row * large, y + 2 * row * small, picks + row * small, tile->scratch);
        else
            pick_sample(step, 1, x + row * large, y + row * small, picks + row * small, tile->scratch);
}

static void max_pool_grad_run(cv_step *step, const cv_tile *tile)
{
    const cv_window *w = &step->call->op.window;
    const cv_type *result = &step->call->out[0].type;
    int64_t channels = w->in_channels, parts = cv_dtype_parts(result->dtype), taps = cv_volume(w->kernel);
    const float *dy = tile->in[0], *picks = tile->in[1];
    float *dx = memset(tile->out[0], 0, tile->rows * cv_type_bytes(result));
    for (int64_t row = 0; row < tile->rows; row++, dx += cv_volume(w->in) * channels * parts)
        for (const int64_t *under = step->state, *end = under + cv_volume(w->out) * taps; under < end; under += taps)
            for (int64_t c = 0; c < channels; c++, dy += parts) {
                float *to = dx + (under[(int)*picks++] * channels + c) * parts;
                to[0] += dy[0];
                if (parts == 2)
                    to[1] += dy[1];
            }
}

const cv_kernel CV_FOR_ISA(cv_max_pool_kernel) = {.plan = max_pool_plan, .run = max_pool_run, .drop = max_pool_drop};
const cv_kernel CV_FOR_ISA(cv_max_pool_grad_kernel) = {
    .plan = max_pool_plan, .run = max_pool_grad_run, .drop = max_pool_drop};
