/* Average pooling and its adjoint. Channels are innermost, so a pixel is a line of floats, real or complex. */
#include "device/cpu/kernels/kernels.h"
#include "device/cpu/kernels/simd.h"

/* The first input index under output `o` along an axis, and one past the last. */
typedef struct {
    int64_t begin, end;
} span;

CV_INLINE span span_of(const cv_window *w, int axis, int64_t o)
{
    int64_t begin = o * w->stride[axis] - w->pad[axis];
    return (span){cv_max(begin, 0), cv_min(begin + w->kernel[axis], w->in[axis])};
}

/* Adds one line of the large image into one line of the small one, or the other way round. */
CV_INLINE void pool_line(const cv_window *w, float *large, float *small, int64_t length, float share, bool adjoint)
{
    for (int64_t o = 0; o < w->out[2]; o++, small += length) {
        span across = span_of(w, 2, o);
        for (int64_t j = 0; j < length; j += CV_LANES) {
            cv_vec sum = cv_load_up_to(small + j, length - j);
            for (int64_t x = across.begin; x < across.end; x++) {
                float *pixel = large + x * length + j;
                cv_vec value = cv_load_up_to(pixel, length - j);
                if (adjoint)
                    cv_store_up_to(pixel, cv_fma(sum, cv_splat(share), value), length - j);
                else
                    sum = cv_fma(value, cv_splat(share), sum);
            }
            if (!adjoint)
                cv_store_up_to(small + j, sum, length - j);
        }
    }
}

CV_INLINE void pool_sample(const cv_window *w, float *large, float *small, int64_t length, bool adjoint)
{
    float share = 1.0f / (float)cv_volume(w->kernel);
    for (int64_t oz = 0; oz < w->out[0]; oz++)
        for (int64_t oy = 0; oy < w->out[1]; oy++, small += w->out[2] * length) {
            span deep = span_of(w, 0, oz), down = span_of(w, 1, oy);
            for (int64_t z = deep.begin; z < deep.end; z++)
                for (int64_t y = down.begin; y < down.end; y++)
                    pool_line(w, large + (z * w->in[1] + y) * w->in[2] * length, small, length, share, adjoint);
        }
}

/* The usual window: 2 or 2 x 2 pixels of whole vectors, each pixel in one window at most. */
static bool halves(const cv_window *w, int64_t length)
{
    bool fits = w->ndim <= 2 && length % CV_LANES == 0;
    for (int axis = 3 - w->ndim; axis < 3; axis++)
        fits = fits && w->kernel[axis] == 2 && w->stride[axis] == 2 && w->pad[axis] == 0;
    return fits;
}

CV_INLINE void halve_sample(const cv_window *w, float *large, float *small, int64_t length, bool adjoint)
{
    const int64_t row = w->in[2] * length, below = w->ndim == 2 ? row : 0;
    for (int64_t y = 0; y < w->out[1]; y++)
        for (float *at = large + 2 * y * row, *end = at + 2 * w->out[2] * length; at < end; at += length)
            for (int64_t j = 0; j < length; j += CV_LANES, at += CV_LANES, small += CV_LANES) {
                if (adjoint) {
                    cv_vec share = cv_load(small) * (below ? 0.25f : 0.5f);
                    for (int corner = 0; corner < 4; corner++)
                        cv_store(at + corner / 2 * below + corner % 2 * length, share);
                } else {
                    cv_store(small, (cv_load(at) + cv_load(at + length)) * 0.25f +
                                        (cv_load(at + below) + cv_load(at + below + length)) * 0.25f);
                }
            }
}

static void pool_run(cv_step *step, const cv_tile *tile)
{
    const cv_window w = step->call->op.window;
    const cv_type *result = &step->call->out[0].type;
    int64_t length = w.in_channels * cv_dtype_parts(result->dtype);
    int64_t large = cv_volume(w.in) * length, small = cv_volume(w.out) * length;
    float *in = (float *)tile->in[0], *out = tile->out[0];
    bool adjoint = step->call->op.kind == CV_OP_POOL_GRAD, is_usual = halves(&w, length);
    if (!is_usual || (adjoint && large != small << w.ndim))
        memset(out, 0, tile->rows * cv_type_bytes(result));
    for (int64_t row = 0; row < tile->rows; row++)
        if (is_usual && adjoint)
            halve_sample(&w, out + row * large, in + row * small, length, true);
        else if (is_usual)
            halve_sample(&w, in + row * large, out + row * small, length, false);
        else if (adjoint)
            pool_sample(&w, out + row * large, in + row * small, length, true);
        else
            pool_sample(&w, in + row * large, out + row * small, length, false);
}

const cv_kernel CV_FOR_ISA(cv_pool_kernel) = {.run = pool_run};
