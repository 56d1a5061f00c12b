/* The passes of normalisation over the activations. A sum takes a run of pixels that fits the first cache, and goes
 * down one vector of its channels at a time, with that vector's sums in registers. */
#include "backend/cpu/kernels/kernels.h"
#include "backend/cpu/kernels/simd.h"

enum { RUN = 32, HALF = CV_LANES / 2 };

/* A part of a tile: `pixels` lines of `length` floats, of which `lanes` are taken from column `column` on. */
typedef struct {
    int64_t start, pixels, length, column;
    bool is_complex;
} strip;
typedef void strip_function(const cv_tile *tile, strip s, int64_t lanes);

CV_INLINE void each_strip(const cv_step *step, const cv_tile *tile, strip_function *function)
{
    const cv_lines *op = &step->call->op.lines;
    int64_t pixels = tile->rows * op->lines;
    bool is_complex = step->call->in[0].type.dtype == CV_C64;
    for (int64_t first = 0; first < pixels; first += RUN)
        for (int64_t column = 0; column < op->length; column += CV_LANES) {
            strip s = {first * op->length + column, cv_min(RUN, pixels - first), op->length, column, is_complex};
            if (column + CV_LANES <= op->length)
                function(tile, s, CV_LANES);
            else
                function(tile, s, op->length - column);
        }
}

CV_INLINE void add_to_line(const cv_tile *tile, strip s, int line, cv_wide low, cv_wide high, int64_t lanes)
{
    double *sums = (double *)tile->out[0] + line * s.length + s.column;
    if (lanes == CV_LANES) {
        *(cv_wide *)sums += low;
        *(cv_wide *)(sums + HALF) += high;
    } else {
        for (int64_t i = 0; i < lanes; i++) sums[i] += i < HALF ? low[i] : high[i - HALF];
    }
}

static void count_pixels(const cv_step *step, const cv_tile *tile)
{
    const cv_lines *op = &step->call->op.lines;
    double *counts = tile->out[0];
    if (tile->first) memset(counts, 0, 4 * op->length * sizeof(double));
    for (int64_t j = 0; j < op->length; j++) counts[j] += (double)(tile->rows * op->lines);
}

/* The mean is not known yet, so these sums need double throughout. */
CV_INLINE void moments_strip(const cv_tile *tile, strip s, int64_t lanes)
{
    const float *x = (const float *)tile->in[0] + s.start;
    cv_wide sum[2] = {0}, square[2] = {0}, product[2] = {0};
    for (int64_t i = 0; i < s.pixels; i++) {
        cv_vec pixel = cv_load_up_to(x + i * s.length, lanes);
        CV_UNROLL
        for (int half = 0; half < 2; half++) {
            cv_wide v = cv_widen(pixel, half);
            sum[half] += v;
            square[half] = cv_wide_fma(v, v, square[half]);
            product[half] = cv_wide_fma(v, cv_wide_swap(v), product[half]);
        }
    }
    add_to_line(tile, s, CV_SUM_LINE, sum[0], sum[1], lanes);
    add_to_line(tile, s, CV_SQUARE_LINE, square[0], square[1], lanes);
    if (s.is_complex) add_to_line(tile, s, CV_PRODUCT_LINE, product[0], product[1], lanes);
}

static void moments_run(cv_step *step, const cv_tile *tile)
{
    count_pixels(step, tile);
    each_strip(step, tile, moments_strip);
}

CV_INLINE cv_vec coefficient(const void *coefficients, strip s, int line, int64_t lanes)
{
    return cv_load_up_to((const float *)coefficients + line * s.length + s.column, lanes);
}

/* These are centred, so float serves within a run. */
CV_INLINE void cross_moments_strip(const cv_tile *tile, strip s, int64_t lanes)
{
    const float *x = (const float *)tile->in[0] + s.start, *dy = (const float *)tile->in[1] + s.start;
    cv_vec centre = coefficient(tile->in[2], s, CV_CENTRE_LINE, lanes), sum = {0}, square = {0}, product = {0};
    for (int64_t i = 0; i < s.pixels; i++) {
        cv_vec u = cv_load_up_to(x + i * s.length, lanes) - centre, g = cv_load_up_to(dy + i * s.length, lanes);
        sum += g;
        square = cv_fma(g, u, square);
        product = cv_fma(g, cv_swap(u), product);
    }
    add_to_line(tile, s, CV_SUM_LINE, cv_widen(sum, 0), cv_widen(sum, 1), lanes);
    add_to_line(tile, s, CV_SQUARE_LINE, cv_widen(square, 0), cv_widen(square, 1), lanes);
    if (s.is_complex) add_to_line(tile, s, CV_PRODUCT_LINE, cv_widen(product, 0), cv_widen(product, 1), lanes);
}

static void cross_moments_run(cv_step *step, const cv_tile *tile)
{
    count_pixels(step, tile);
    each_strip(step, tile, cross_moments_strip);
}

CV_INLINE void affine_vector(const float *x, const float *coefficients, const float *addend, float *y, strip s,
                             int64_t lanes)
{
    cv_vec u = cv_load_up_to(x + s.start, lanes) - coefficient(coefficients, s, CV_CENTRE_LINE, lanes);
    cv_vec v = cv_fma(coefficient(coefficients, s, CV_DIAGONAL_LINE, lanes), u,
                      coefficient(coefficients, s, CV_SHIFT_LINE, lanes));
    if (s.is_complex) v = cv_fma(coefficient(coefficients, s, CV_CROSS_LINE, lanes), cv_swap(u), v);
    if (addend) v += cv_load_up_to(addend + s.start, lanes);
    cv_store_up_to(y + s.start, v, lanes);
}

/* This is the first to read a stored activation, so it goes in memory order, which the prefetcher follows. */
static void affine_run(cv_step *step, const cv_tile *tile)
{
    const float *x = tile->in[0], *coefficients = tile->in[1], *addend = tile->in[2];
    float *y = tile->out[0];
    strip s = {.length = step->call->op.lines.length, .is_complex = step->call->in[0].type.dtype == CV_C64};
    for (int64_t pixel = 0, pixels = tile->rows * step->call->op.lines.lines; pixel < pixels; pixel++) {
        for (s.column = 0, s.start = pixel * s.length; s.column + CV_LANES <= s.length;
             s.column += CV_LANES, s.start += CV_LANES)
            affine_vector(x, coefficients, addend, y, s, CV_LANES);
        if (s.column < s.length) affine_vector(x, coefficients, addend, y, s, s.length - s.column);
    }
}

const cv_kernel CV_FOR_ISA(cv_moments_kernel) = {.run = moments_run};
const cv_kernel CV_FOR_ISA(cv_cross_moments_kernel) = {.run = cross_moments_run};
const cv_kernel CV_FOR_ISA(cv_affine_kernel) = {.run = affine_run};
