/* Complex convolutions from one or two channels, as in a first layer, and their weight's gradient. Such an input
 * would leave most of a vector empty, so its floats are broadcast, against weights c + id laid out as [c d; -d c]. The
 * taps of one row of the window are consecutive floats of a padded copy of the sample. */
#include "device/cpu/kernels/block.h"
#include "device/cpu/kernels/kernels.h"
#include "device/cpu/kernels/prefetch.h"

enum { PANEL = CV_BLOCK_VECTORS * CV_LANES, STRETCH = 128 /* pixels summed from zero at a time */ };

/* Sizes in floats. The weight and its sums go by panel of outputs, row of the window, and float of that row. */
typedef struct {
    cv_window w;
    int64_t pixel, row, rows; /* of the padded sample */
    int64_t taps, outputs, panel;
} thin;

static thin thin_of(const cv_step *step)
{
    const cv_window w = step->call->op.window;
    int64_t pixel = 2 * w.in_channels, taps = w.kernel[2] * pixel;
    return (thin){w,
                  pixel,
                  ((w.out[2] - 1) * w.stride[2] + w.kernel[2]) * pixel,
                  (w.out[1] - 1) * w.stride[1] + w.kernel[1],
                  taps,
                  2 * w.out_channels,
                  w.kernel[1] * taps * PANEL};
}

static bool thin_accepts(const cv_call *call)
{
    const cv_window *w = &call->op.window;
    bool fits = call->in[0].type.dtype == CV_C64 && w->ndim <= 2 && w->groups == 1;
    for (int axis = 1; axis < 3; axis++)
        fits = fits && w->dilation[axis] == 1 && w->pad[axis] < w->kernel[axis];
    return fits && w->in_channels <= 2 && cv_volume(w->kernel) <= STRETCH;
}

static bool thin_plan(cv_step *step, cv_error *err)
{
    thin t = thin_of(step);
    *(step->call->op.kind == CV_OP_CONV ? &step->packed_bytes : &step->carry_bytes) =
        cv_ceil_div(t.outputs, PANEL) * t.panel * sizeof(float);
    step->scratch_bytes = t.rows * t.row * sizeof(float);
    return true;
}

/* The padding is already zero. */
static void place_sample(const thin *t, const float *samples, int64_t sample, float *padded)
{
    const cv_window *w = &t->w;
    int64_t length = w->in[2] * t->pixel, used = cv_min(length, t->row - w->pad[2] * t->pixel);
    for (int64_t y = 0; used > 0 && y < w->in[1] && y + w->pad[1] < t->rows; y++)
        memcpy(padded + (y + w->pad[1]) * t->row + w->pad[2] * t->pixel, samples + (sample * w->in[1] + y) * length,
               used * sizeof(float));
}

/* Between the weight and its blocks. Folding is the adjoint. */
static void convert_blocks(const thin *t, float *weight, float *blocks, bool folds)
{
    for (int64_t o = 0; o < t->outputs; o += 2)
        for (int64_t i = 0; i < t->pixel; i += 2)
            for (int64_t tap = 0; tap < cv_volume(t->w.kernel); tap++, weight += 2) {
                float *top = blocks + o / PANEL * t->panel + (tap * t->pixel + i) * PANEL + o % PANEL,
                      *bottom = top + PANEL;
                if (folds) {
                    weight[0] = top[0] + bottom[1];
                    weight[1] = top[1] - bottom[0];
                } else {
                    top[0] = bottom[1] = weight[0];
                    top[1] = weight[1];
                    bottom[0] = -weight[1];
                }
            }
}

static void thin_pack(cv_step *step, int part, void *scratch, int thread)
{
    thin t = thin_of(step);
    memset(step->packed, 0, step->packed_bytes);
    convert_blocks(&t, (float *)step->call->in[1].data, step->packed, false);
}

CV_INLINE void convolve_block(int height, const thin *t, const float *x, const float *weight, const float *bias,
                              float *y, int64_t width)
{
    const cv_block_walk walk = {t->taps, t->w.stride[2] * t->pixel, 1, CV_LANES, PANEL};
    cv_block sum = {0};
    for (int64_t rows = t->w.kernel[1]; rows > 0; rows--, x += t->row, weight += t->taps * PANEL)
        cv_block_multiply(&sum, height, CV_BLOCK_VECTORS, x, weight, &walk);
    CV_UNROLL
    for (int64_t v = 0; v < CV_BLOCK_VECTORS; v++, width -= CV_LANES) {
        cv_vec shift = bias ? cv_load_up_to(bias + v * CV_LANES, width) : cv_splat(0);
        float *to = y + v * CV_LANES;
        CV_UNROLL
        for (int r = 0; r < height; r++, to += t->outputs)
            cv_store_up_to(to, sum.at[r][v] + shift, width);
    }
}

static void convolve_row(const thin t, const float *x, const float *weight, const float *bias, float *y,
                         cv_prefetch_queue *ahead)
{
    for (int64_t pixel = 0, height; pixel < t.w.out[2]; pixel += height) {
        height = cv_block_height(t.w.out[2] - pixel);
        for (int64_t o = 0; o < t.outputs; o += PANEL) {
            cv_fetch_ahead(ahead, 6);
            CV_WITH_HEIGHT(height, convolve_block, &t, x + pixel * t.w.stride[2] * t.pixel,
                           weight + o / PANEL * t.panel, bias ? bias + o : NULL, y + pixel * t.outputs + o,
                           t.outputs - o)
        }
    }
}

CV_INLINE void sum_block(int height, const thin *t, const float *x, const float *dy, int64_t pixels, int64_t width,
                         float *sums, cv_prefetch_queue *ahead)
{
    const cv_block_walk walk = {.left_row = 1, .right_vector = CV_LANES};
    cv_block sum = {0};
    if (width >= PANEL) {
        for (; pixels > 0; pixels--, x += t->w.stride[2] * t->pixel, dy += t->outputs)
            cv_block_add_term(&sum, height, CV_BLOCK_VECTORS, x, dy, &walk);
    } else {
        for (; pixels > 0; pixels--, x += t->w.stride[2] * t->pixel, dy += t->outputs) {
            float some[PANEL];
            for (int64_t j = 0; j < PANEL; j += CV_LANES)
                cv_store(some + j, cv_load_up_to(dy + j, width - j));
            cv_block_add_term(&sum, height, CV_BLOCK_VECTORS, x, some, &walk);
        }
    }
    cv_block_store(&sum, height, CV_BLOCK_VECTORS, sums, PANEL, CV_LANES, true);
    cv_fetch_ahead(ahead, 12);
}

static void sum_row(const thin t, const float *x, const float *dy, float *sums, cv_prefetch_queue *ahead)
{
    for (int64_t pixel = 0; pixel < t.w.out[2]; pixel += STRETCH)
        for (int64_t o = 0; o < t.outputs; o += PANEL)
            for (int64_t row = 0; row < t.w.kernel[1]; row++)
                for (int64_t tap = 0; tap < t.taps; tap += CV_BLOCK_ROWS)
                    CV_WITH_HEIGHT(t.taps - tap, sum_block, &t, x + row * t.row + pixel * t.w.stride[2] * t.pixel + tap,
                                   dy + pixel * t.outputs + o, cv_min(STRETCH, t.w.out[2] - pixel), t.outputs - o,
                                   sums + o / PANEL * t.panel + (row * t.taps + tap) * PANEL, ahead)
}

static void thin_run(cv_step *step, const cv_tile *tile)
{
    const thin t = thin_of(step);
    const bool sums = step->call->op.kind == CV_OP_CONV_WEIGHT_GRAD;
    float *padded = memset(tile->scratch, 0, step->scratch_bytes);
    if (sums && tile->first)
        memset(tile->carry, 0, step->carry_bytes);
    for (int64_t sample = 0, at = 0; sample < tile->rows; sample++) {
        place_sample(&t, tile->in[0], sample, padded);
        for (int64_t y = 0; y < t.w.out[1]; y++, at += t.w.out[2] * t.outputs) {
            const float *x = padded + y * t.w.stride[1] * t.row;
            if (sums)
                sum_row(t, x, (const float *)tile->in[1] + at, tile->carry, tile->prefetch);
            else
                convolve_row(t, x, step->packed, tile->in[2], (float *)tile->out[0] + at, tile->prefetch);
        }
    }
    if (sums && tile->last)
        convert_blocks(&t, tile->out[0], tile->carry, true);
}

const cv_kernel CV_FOR_ISA(cv_few_channel_conv_kernel) = {.accepts = thin_accepts,
                                                          .plan = thin_plan,
                                                          .pack = thin_pack,
                                                          .run = thin_run,
                                                          .otherwise = &CV_FOR_ISA(cv_winograd_kernel)};
const cv_kernel CV_FOR_ISA(cv_few_channel_weight_grad_kernel) = {
    .accepts = thin_accepts, .plan = thin_plan, .run = thin_run, .otherwise = &CV_FOR_ISA(cv_winograd_kernel)};
