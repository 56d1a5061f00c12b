/* Direct complex convolution from one or two channels, as in a first layer, and its weight's gradient.
 *
 * Such an input would leave most of a vector empty. So its floats are broadcast, and the lanes run along the output
 * channels. In a zero-padded copy of the sample, one row of a window is a span of consecutive floats, which makes the
 * convolution a real matrix product for each row of the window:
 *
 *     y[pixel, output] += x[pixel's span, float] weight[float, output]
 *
 * As in gemm.c, each weight c + id is expanded to the real block [c d; -d c]. The expanded weight, and the sums that
 * give its gradient, go by panel of outputs, row of the window, float of the span, and output within the panel. */
#include "device/cpu/kernel.h"
#include "device/cpu/simd/block.h"
#include "device/cpu/simd/prefetch.h"
#include "ops/conv/cpu/winograd.h"
#include "ops/conv/window.h"

#include <string.h>

enum {
    MAX_IN_CHANNELS = 2,
    MAX_TAPS = 128,
    CHUNK_PIXELS = 128, /* of the gradient's sum, which are summed from zero at a time */

    /* Cache lines to prefetch with each block. */
    FORWARD_PREFETCH = 6,
    GRADIENT_PREFETCH = 12,
};

/* A window's axis 1 runs down the image, and its axis 2 across. */
typedef struct {
    cv_window w;
    int64_t padded_height;
    /* The rest are in floats. */
    int64_t in_pixel, out_pixel;
    int64_t padded_row;
    int64_t span;         /* one row of a window */
    int64_t window_shift; /* from a window to the next one across */
    int64_t weight_panel;
} geometry;

static geometry geometry_of(const cv_planned_call *planned)
{
    const cv_window *w = planned->call->attributes;
    const int64_t in_pixel = 2 * w->in_channels;
    const int64_t span = w->kernel[2] * in_pixel;
    const int64_t padded_width = (w->out[2] - 1) * w->stride[2] + w->kernel[2];

    return (geometry){
        .w = *w,
        .padded_height = (w->out[1] - 1) * w->stride[1] + w->kernel[1],
        .in_pixel = in_pixel,
        .out_pixel = 2 * w->out_channels,
        .padded_row = padded_width * in_pixel,
        .span = span,
        .window_shift = w->stride[2] * in_pixel,
        .weight_panel = w->kernel[1] * span * CV_PANEL,
    };
}

static size_t expanded_weight_bytes(const geometry *g)
{
    return cv_ceil_div(g->out_pixel, CV_PANEL) * g->weight_panel * sizeof(float);
}

static size_t padded_sample_bytes(const geometry *g)
{
    return g->padded_height * g->padded_row * sizeof(float);
}

/* Copies the pixels that some window reaches. The padding around them is already zero. */
static void pad_sample(const geometry *g, const float *samples, int64_t sample, float *padded)
{
    const cv_window *w = &g->w;
    const int64_t row_floats = w->in[2] * g->in_pixel;
    const int64_t left_padding = w->pad[2] * g->in_pixel;
    const int64_t used_floats = cv_min(row_floats, g->padded_row - left_padding);
    const int64_t used_rows = cv_min(w->in[1], g->padded_height - w->pad[1]);
    if (used_floats <= 0)
        return;

    for (int64_t y = 0; y < used_rows; y++) {
        const float *from = samples + (sample * w->in[1] + y) * row_floats;
        float *to = padded + (y + w->pad[1]) * g->padded_row + left_padding;
        memcpy(to, from, used_floats * sizeof(float));
    }
}

/* Where the upper row of a weight's 2 x 2 block lies. The lower row is CV_PANEL floats on. */
static int64_t block_offset(const geometry *g, int64_t out_channel, int64_t in_channel, int64_t tap)
{
    int64_t output = 2 * out_channel;
    int64_t row = tap * g->in_pixel + 2 * in_channel;
    return output / CV_PANEL * g->weight_panel + row * CV_PANEL + output % CV_PANEL;
}

static void expand_weight(const geometry *g, const float *weight, float *expanded)
{
    for (int64_t o = 0; o < g->w.out_channels; o++) {
        for (int64_t i = 0; i < g->w.in_channels; i++) {
            for (int64_t tap = 0; tap < cv_volume(g->w.kernel); tap++) {
                float *upper = expanded + block_offset(g, o, i, tap);
                float *lower = upper + CV_PANEL;
                upper[0] = weight[0];
                upper[1] = weight[1];
                lower[0] = -weight[1];
                lower[1] = weight[0];
                weight += 2;
            }
        }
    }
}

/* The adjoint of expand_weight: each part of a weight gathers the gradients of the two places that it went to. */
static void fold_gradient(const geometry *g, const float *sums, float *gradient)
{
    for (int64_t o = 0; o < g->w.out_channels; o++) {
        for (int64_t i = 0; i < g->w.in_channels; i++) {
            for (int64_t tap = 0; tap < cv_volume(g->w.kernel); tap++) {
                const float *upper = sums + block_offset(g, o, i, tap);
                const float *lower = upper + CV_PANEL;
                gradient[0] = upper[0] + lower[1];
                gradient[1] = upper[1] - lower[0];
                gradient += 2;
            }
        }
    }
}

static bool few_channel_accepts(const cv_call *call)
{
    const cv_window *w = call->attributes;
    if (call->in[0].type.dtype != CV_C64 || w->ndim > 2 || w->groups != 1)
        return false;

    for (int axis = 1; axis < 3; axis++) {
        if (w->dilation[axis] != 1 || w->pad[axis] >= w->kernel[axis])
            return false;
    }
    return w->in_channels <= MAX_IN_CHANNELS && cv_volume(w->kernel) <= MAX_TAPS;
}

/* The forward pass. A block is `height` pixels of an output row by one panel of outputs. */

CV_INLINE void convolve_block(int height, const geometry *g, const float *x, const float *weight, const float *bias,
                              float *y, int64_t remaining_outputs)
{
    const cv_block_walk walk = {
        .depth = g->span,
        .left_row = g->window_shift,
        .left_term = 1,
        .right_vector = CV_LANES,
        .right_term = CV_PANEL,
    };
    cv_block sum = {0};
    for (int64_t rows = g->w.kernel[1]; rows > 0; rows--) {
        cv_block_multiply(&sum, height, CV_BLOCK_VECTORS, x, weight, &walk);
        x += g->padded_row;
        weight += g->span * CV_PANEL;
    }

    CV_UNROLL
    for (int64_t v = 0; v < CV_BLOCK_VECTORS; v++) {
        int64_t remaining = remaining_outputs - v * CV_LANES;
        cv_vec shift = cv_splat(0);
        if (bias)
            shift = cv_load_up_to(bias + v * CV_LANES, remaining);

        float *to = y + v * CV_LANES;
        CV_UNROLL
        for (int r = 0; r < height; r++) {
            cv_store_up_to(to, sum.at[r][v] + shift, remaining);
            to += g->out_pixel;
        }
    }
}

/* The geometry is passed by value, here and in sum_row, so that the compiler knows that no store changes it. */
static void convolve_row(const geometry g, const float *x, const float *weight, const float *bias, float *y,
                         cv_prefetch_queue *prefetch)
{
    const int64_t width = g.w.out[2];
    for (int64_t pixel = 0; pixel < width;) {
        int height = cv_block_height(width - pixel);
        for (int64_t output = 0; output < g.out_pixel; output += CV_PANEL) {
            cv_prefetch_next(prefetch, FORWARD_PREFETCH);

            const float *windows = x + pixel * g.window_shift;
            const float *panel = weight + output / CV_PANEL * g.weight_panel;
            const float *panel_bias = bias ? bias + output : NULL;
            float *to = y + pixel * g.out_pixel + output;
            CV_WITH_HEIGHT(height, convolve_block, &g, windows, panel, panel_bias, to, g.out_pixel - output)
        }
        pixel += height;
    }
}

static bool conv_plan(cv_planned_call *planned, cv_error *err)
{
    geometry g = geometry_of(planned);
    planned->packed_bytes = expanded_weight_bytes(&g);
    planned->scratch_bytes = padded_sample_bytes(&g);
    return true;
}

static void conv_pack(cv_planned_call *planned, int part, void *scratch, int thread)
{
    geometry g = geometry_of(planned);
    memset(planned->packed, 0, planned->packed_bytes);
    expand_weight(&g, (const float *)planned->call->in[1].data, planned->packed);
}

static void conv_run(cv_planned_call *planned, const cv_tile *tile)
{
    const geometry g = geometry_of(planned);
    const float *bias = tile->in[2];
    float *y = tile->out[0];

    float *padded = tile->scratch;
    memset(padded, 0, planned->scratch_bytes);

    for (int64_t sample = 0; sample < tile->rows; sample++) {
        pad_sample(&g, tile->in[0], sample, padded);
        for (int64_t row = 0; row < g.w.out[1]; row++) {
            const float *x = padded + row * g.w.stride[1] * g.padded_row;
            convolve_row(g, x, planned->packed, bias, y, tile->prefetch);
            y += g.w.out[2] * g.out_pixel;
        }
    }
}

/* The weight's gradient: sums[float, output] += x[pixel's span, float] dy[pixel, output], over the pixels. A block is
 * `height` floats of a span by one panel of outputs. */

CV_INLINE void sum_block(int height, const geometry *g, const float *x, const float *dy, int64_t pixels,
                         int64_t remaining_outputs, float *sums, cv_prefetch_queue *prefetch)
{
    const cv_block_walk walk = {.left_row = 1, .right_vector = CV_LANES};
    cv_block sum = {0};

    if (remaining_outputs >= CV_PANEL) {
        for (; pixels > 0; pixels--) {
            cv_block_add_term(&sum, height, CV_BLOCK_VECTORS, x, dy, &walk);
            x += g->window_shift;
            dy += g->out_pixel;
        }
    } else {
        for (; pixels > 0; pixels--) {
            float padded_dy[CV_PANEL];
            for (int64_t j = 0; j < CV_PANEL; j += CV_LANES)
                cv_store(padded_dy + j, cv_load_up_to(dy + j, remaining_outputs - j));

            cv_block_add_term(&sum, height, CV_BLOCK_VECTORS, x, padded_dy, &walk);
            x += g->window_shift;
            dy += g->out_pixel;
        }
    }

    cv_block_store(&sum, height, CV_BLOCK_VECTORS, sums, CV_PANEL, CV_LANES, true);
    cv_prefetch_next(prefetch, GRADIENT_PREFETCH);
}

/* A chunk of pixels, for one panel of outputs and the whole window. */
CV_INLINE void sum_chunk(const geometry *g, const float *x, const float *dy, int64_t pixels, int64_t remaining_outputs,
                         float *panel, cv_prefetch_queue *prefetch)
{
    for (int64_t row = 0; row < g->w.kernel[1]; row++) {
        for (int64_t first = 0; first < g->span; first += CV_BLOCK_ROWS) {
            const float *from = x + row * g->padded_row + first;
            float *sums = panel + (row * g->span + first) * CV_PANEL;
            CV_WITH_HEIGHT(g->span - first, sum_block, g, from, dy, pixels, remaining_outputs, sums, prefetch)
        }
    }
}

static void sum_row(const geometry g, const float *x, const float *dy, float *sums, cv_prefetch_queue *prefetch)
{
    const int64_t width = g.w.out[2];
    for (int64_t pixel = 0; pixel < width; pixel += CHUNK_PIXELS) {
        int64_t pixels = cv_min(CHUNK_PIXELS, width - pixel);
        for (int64_t output = 0; output < g.out_pixel; output += CV_PANEL) {
            const float *windows = x + pixel * g.window_shift;
            const float *gradients = dy + pixel * g.out_pixel + output;
            float *panel = sums + output / CV_PANEL * g.weight_panel;
            sum_chunk(&g, windows, gradients, pixels, g.out_pixel - output, panel, prefetch);
        }
    }
}

static bool weight_grad_plan(cv_planned_call *planned, cv_error *err)
{
    geometry g = geometry_of(planned);
    planned->carry_bytes = expanded_weight_bytes(&g);
    planned->scratch_bytes = padded_sample_bytes(&g);
    return true;
}

static void weight_grad_run(cv_planned_call *planned, const cv_tile *tile)
{
    const geometry g = geometry_of(planned);
    const float *dy = tile->in[1];

    float *padded = tile->scratch;
    memset(padded, 0, planned->scratch_bytes);
    float *sums = tile->carry;
    if (tile->first)
        memset(sums, 0, planned->carry_bytes);

    for (int64_t sample = 0; sample < tile->rows; sample++) {
        pad_sample(&g, tile->in[0], sample, padded);
        for (int64_t row = 0; row < g.w.out[1]; row++) {
            const float *x = padded + row * g.w.stride[1] * g.padded_row;
            sum_row(g, x, dy, sums, tile->prefetch);
            dy += g.w.out[2] * g.out_pixel;
        }
    }

    if (tile->last)
        fold_gradient(&g, sums, tile->out[0]);
}

const cv_kernel CV_FOR_ISA(cv_few_channel_conv_kernel) = {
    .accepts = few_channel_accepts,
    .otherwise = &CV_FOR_ISA(cv_winograd_kernel),
    .plan = conv_plan,
    .pack = conv_pack,
    .run = conv_run,
};

const cv_kernel CV_FOR_ISA(cv_few_channel_weight_grad_kernel) = {
    .accepts = few_channel_accepts,
    .otherwise = &CV_FOR_ISA(cv_winograd_kernel),
    .plan = weight_grad_plan,
    .run = weight_grad_run,
};
