/* Pooling, and what surrounds cuDNN's convolutions. */
#include "device/cuda/device.cuh"
#include "ops/pool/taps.h"

/* The mean over a window, or its adjoint: a thread for each float written, which adds its terms in index order. */
CV_DEVICE void pool_either_way(const cv_call_args *a, bool adjoint)
{
    const cv_window *w = &a->op.window;
    int64_t length = w->in_channels * a->parts, taps = w->kernel[0] * w->kernel[1] * w->kernel[2];
    CV_EACH (i, rows_here(a->rows) * a->out_count * a->parts) {
        float sum = 0;
        for (int64_t tap = 0; tap < taps; tap++) {
            int64_t pixel = cv_window_partner(w, i / length, tap, adjoint);
            if (pixel >= 0)
                sum += floats_here(a->in[0])[pixel * length + i % length];
        }
        floats_here(a->out[0])[i] = sum / (float)taps;
    }
}

static __global__ void pool_kernel(const __grid_constant__ cv_call_args a)
{
    pool_either_way(&a, false);
}

static __global__ void pool_grad_kernel(const __grid_constant__ cv_call_args a)
{
    pool_either_way(&a, true);
}

static __global__ void max_pool_kernel(const __grid_constant__ cv_call_args a)
{
    const cv_window *w = &a.op.window;
    const float *x = floats_here(a.in[0]);
    CV_EACH (i, rows_here(a.rows) * a.out_count) {
        int64_t best = -1;
        for (int64_t tap = 0; tap < w->kernel[0] * w->kernel[1] * w->kernel[2]; tap++) {
            int64_t at = cv_window_partner(w, i / w->in_channels, tap, false) * w->in_channels + i % w->in_channels;
            if (at < 0 || (best >= 0 && cv_max_pool_key(x + at * a.parts, a.parts == 2) <=
                                            cv_max_pool_key(x + best * a.parts, a.parts == 2)))
                continue;
            best = at;
            floats_here(a.out[1])[i] = (float)tap;
        }
        store(floats_here(a.out[0]), i, a.parts == 2, load(x, best, a.parts == 2));
    }
}

/* Each input gathers from the windows that picked it, so nothing is added atomically. */
static __global__ void max_pool_grad_kernel(const __grid_constant__ cv_call_args a)
{
    const cv_window *w = &a.op.window;
    CV_EACH (i, rows_here(a.rows) * a.out_count) {
        cv_complex sum = {0, 0};
        for (int64_t tap = 0; tap < w->kernel[0] * w->kernel[1] * w->kernel[2]; tap++) {
            int64_t at = cv_window_partner(w, i / w->in_channels, tap, true) * w->in_channels + i % w->in_channels;
            if (at >= 0 && floats_here(a.in[1])[at] == (float)tap)
                sum = cv_formula_add(sum, load(floats_here(a.in[0]), at, a.parts == 2), 0);
        }
        store(floats_here(a.out[0]), i, a.parts == 2, sum);
    }
}

/* Where weight i of (out, in, taps) starts in the real filter (out, part, taps, in, part). `down` gets the distance to
 * the row of the imaginary output. */
CV_DEVICE int64_t place_in_filter(const cv_call_args *a, int64_t i, int64_t *down)
{
    const cv_window *w = &a->op.window;
    int64_t taps = w->kernel[0] * w->kernel[1] * w->kernel[2], inputs = w->in_channels / w->groups;
    *down = taps * inputs * a->parts;
    return i / (taps * inputs) * a->parts * *down + (i % taps * inputs + i / taps % inputs) * a->parts;
}

/* a + ib becomes the block [a -b; b a]. */
static __global__ void expand_kernel(const __grid_constant__ cv_call_args a)
{
    CV_EACH (i, a.in_count) {
        int64_t down;
        float *block = floats_here(a.out[0]) + place_in_filter(&a, i, &down);
        cv_complex z = load(floats_here(a.in[0]), i, a.parts == 2);
        block[0] = z.re;
        if (a.parts == 1)
            continue;
        block[1] = -z.im;
        block[down] = z.im;
        block[down + 1] = z.re;
    }
}

/* Its adjoint. cuDNN has not written the filter of a slice with no rows. */
static __global__ void fold_kernel(const __grid_constant__ cv_call_args a)
{
    CV_EACH (i, a.out_count) {
        int64_t down;
        const float *block = floats_here(a.in[0]) + place_in_filter(&a, i, &down);
        cv_complex z = {0, 0};
        if (rows_here(a.rows))
            z = a.parts == 1 ? cv_complex_of(block[0], 0)
                             : cv_complex_of(block[0] + block[down + 1], block[down] - block[1]);
        store(floats_here(a.out[0]), i, a.parts == 2, z);
    }
}

static __global__ void bias_kernel(const __grid_constant__ cv_call_args a)
{
    CV_EACH (i, rows_here(a.rows) * a.out_count * a.parts)
        floats_here(a.out[0])[i] += floats_here(a.in[2])[i % (a.op.window.out_channels * a.parts)];
}
