/* Average pooling and its adjoint. Channels are innermost, so a pixel is `length` floats, real or complex.
 *
 * The two go through the same windows. `large` is the pooling's input, which the adjoint writes, and `small` is its
 * output, which the adjoint reads. */
#include "device/cpu/kernel.h"
#include "device/cpu/simd/simd.h"
#include "ops/conv/window.h"
#include "ops/list.h"

#include <string.h>

/* Input indices along an axis, from `begin` up to `end`. */
typedef struct {
    int64_t begin, end;
} span;

/* Those under one output index, without the padding. */
CV_INLINE span span_under(const cv_window *w, int axis, int64_t output)
{
    int64_t begin = output * w->stride[axis] - w->pad[axis];
    return (span){.begin = cv_max(begin, 0), .end = cv_min(begin + w->kernel[axis], w->in[axis])};
}

/* Adds one row of the large image into one row of the small one, or the other way round. */
CV_INLINE void pool_row(const cv_window *w, float *large, float *small, int64_t length, float share, bool is_adjoint)
{
    for (int64_t output = 0; output < w->out[2]; output++) {
        span across = span_under(w, 2, output);
        for (int64_t j = 0; j < length; j += CV_LANES) {
            cv_vec pooled = cv_load_up_to(small + j, length - j);

            for (int64_t x = across.begin; x < across.end; x++) {
                float *pixel = large + x * length + j;
                cv_vec value = cv_load_up_to(pixel, length - j);
                if (is_adjoint)
                    cv_store_up_to(pixel, cv_fma(pooled, cv_splat(share), value), length - j);
                else
                    pooled = cv_fma(value, cv_splat(share), pooled);
            }

            if (!is_adjoint)
                cv_store_up_to(small + j, pooled, length - j);
        }
        small += length;
    }
}

/* For any window. It adds to its result. */
CV_INLINE void pool_sample(const cv_window *w, float *large, float *small, int64_t length, bool is_adjoint)
{
    const float share = 1.0f / (float)cv_volume(w->kernel);

    for (int64_t out_z = 0; out_z < w->out[0]; out_z++) {
        for (int64_t out_y = 0; out_y < w->out[1]; out_y++) {
            span deep = span_under(w, 0, out_z);
            span down = span_under(w, 1, out_y);
            for (int64_t z = deep.begin; z < deep.end; z++) {
                for (int64_t y = down.begin; y < down.end; y++) {
                    float *large_row = large + (z * w->in[1] + y) * w->in[2] * length;
                    pool_row(w, large_row, small, length, share, is_adjoint);
                }
            }
            small += w->out[2] * length;
        }
    }
}

/* The usual window: 2 or 2 x 2 pixels of whole vectors, with each pixel in one window at most. */
static bool window_halves(const cv_window *w, int64_t length)
{
    if (w->ndim > 2 || length % CV_LANES != 0)
        return false;

    for (int axis = 3 - w->ndim; axis < 3; axis++) {
        if (w->kernel[axis] != 2 || w->stride[axis] != 2 || w->pad[axis] != 0)
            return false;
    }
    return true;
}

/* One vector of one window, whose other pixels are `right` and `below` floats on. In one dimension `below` is 0, so
 * each of the two pixels is taken twice. */
CV_INLINE void halve_vector(float *large, float *small, int64_t right, int64_t below, bool is_adjoint)
{
    if (is_adjoint) {
        cv_vec share = cv_load(small) * (below ? 0.25f : 0.5f);
        cv_store(large, share);
        cv_store(large + right, share);
        cv_store(large + below, share);
        cv_store(large + below + right, share);
    } else {
        cv_vec upper = cv_load(large) + cv_load(large + right);
        cv_vec lower = cv_load(large + below) + cv_load(large + below + right);
        cv_store(small, upper * 0.25f + lower * 0.25f);
    }
}

/* For the usual window. It overwrites its result, but for an odd last row or column of the large image. */
CV_INLINE void halve_sample(const cv_window *w, float *large, float *small, int64_t length, bool is_adjoint)
{
    const int64_t row_floats = w->in[2] * length;
    const int64_t below = w->ndim == 2 ? row_floats : 0;

    for (int64_t y = 0; y < w->out[1]; y++) {
        float *window = large + 2 * y * row_floats;
        for (int64_t x = 0; x < w->out[2]; x++) {
            for (int64_t j = 0; j < length; j += CV_LANES)
                halve_vector(window + j, small + j, length, below, is_adjoint);
            window += 2 * length;
            small += length;
        }
    }
}

static void pool_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_window w = *(const cv_window *)planned->call->attributes;
    const cv_type *result = &planned->call->out[0].type;
    const int64_t length = w.in_channels * cv_dtype_parts(result->dtype);
    const int64_t large_floats = cv_volume(w.in) * length;
    const int64_t small_floats = cv_volume(w.out) * length;
    const bool is_adjoint = planned->call->op->primitive == CV_OP_POOL_GRAD;
    const bool halves = window_halves(&w, length);

    float *in = (float *)tile->in[0];
    float *out = tile->out[0];

    bool windows_cover_large = large_floats == small_floats << w.ndim;
    bool overwrites_all = halves && (!is_adjoint || windows_cover_large);
    if (!overwrites_all)
        memset(out, 0, tile->rows * cv_type_bytes(result));

    for (int64_t row = 0; row < tile->rows; row++) {
        int64_t large_at = row * large_floats;
        int64_t small_at = row * small_floats;
        if (halves && is_adjoint)
            halve_sample(&w, out + large_at, in + small_at, length, true);
        else if (halves)
            halve_sample(&w, in + large_at, out + small_at, length, false);
        else if (is_adjoint)
            pool_sample(&w, out + large_at, in + small_at, length, true);
        else
            pool_sample(&w, in + large_at, out + small_at, length, false);
    }
}

const cv_kernel CV_FOR_ISA(cv_pool_kernel) = {.run = pool_run};
