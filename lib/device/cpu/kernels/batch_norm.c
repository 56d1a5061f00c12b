/* The passes of normalisation over the activations. Each takes a run of pixels that fits the first cache, and goes
 * down one strip of its channels at a time, with that strip's coefficients and sums in registers. */
#include "device/cpu/kernels/formula.h"
#include "device/cpu/kernels/kernels.h"

enum { RUN = 32, HALF = CV_LANES / 2 };

/* A part of a tile: `pixels` lines of `length` floats, of which some are taken from column `column` on. */
typedef struct {
    int64_t start, pixels, length, column;
    bool is_complex;
    float constant;
} strip;
typedef void strip_function(const cv_tile *tile, strip s, int64_t floats);

CV_INLINE void each_strip(cv_lines op, const cv_tile *given, strip s, int64_t width, strip_function *function)
{
    const cv_tile tile = *given;
    s.length = op.length;
    for (int64_t first = 0, pixels = tile.rows * op.lines; first < pixels; first += RUN)
        for (s.column = 0; s.column < op.length; s.column += width) {
            s.start = first * op.length + s.column;
            s.pixels = cv_min(RUN, pixels - first);
            if (s.column + width <= op.length)
                function(&tile, s, width);
            else
                function(&tile, s, op.length - s.column);
        }
}

CV_INLINE void each_vector(const cv_step *step, const cv_tile *tile, strip_function *function)
{
    if (step->call->in[0].type.dtype == CV_C64)
        each_strip(step->call->op.lines, tile, (strip){.is_complex = true}, CV_LANES, function);
    else
        each_strip(step->call->op.lines, tile, (strip){.is_complex = false}, CV_LANES, function);
}

/* A stored activation comes from memory, and strips are not an order that the processor foresees. So each load asks for
 * its place in the next run. That may lie past the end, where a prefetch does no harm. */
CV_INLINE void ask_ahead(const void *data, strip s, int64_t at)
{
    uintptr_t place = (uintptr_t)data + (at + RUN * s.length) * sizeof(float);
    __builtin_prefetch((const void *)place); /* NOLINT(performance-no-int-to-ptr) */
}

CV_INLINE void add_to_line(double *sums, strip s, int line, cv_dvec low, cv_dvec high, int64_t floats)
{
    sums += line * s.length + s.column;
    if (floats >= CV_LANES) {
        *(cv_dvec *)sums += low;
        *(cv_dvec *)(sums + HALF) += high;
    } else {
        for (int64_t i = 0; i < floats; i++)
            sums[i] += i < HALF ? low[i] : high[i - HALF];
    }
}

static void count_pixels(cv_lines op, const cv_tile *tile, double *counts)
{
    if (tile->first)
        memset(counts, 0, 4 * op.length * sizeof(double));
    for (int64_t j = 0; j < op.length; j++)
        counts[j] += (double)(tile->rows * op.lines);
}

/* The mean is not known yet, so these sums need double throughout. */
CV_INLINE void moments_strip(const cv_tile *tile, strip s, int64_t floats)
{
    const float *x = (const float *)tile->in[0] + s.start;
    cv_dvec sum[2] = {0}, square[2] = {0}, product[2] = {0};
    for (int64_t i = 0; i < s.pixels; i++) {
        cv_vec pixel = cv_load_up_to(x + i * s.length, floats);
        CV_UNROLL
        for (int half = 0; half < 2; half++) {
            cv_dvec v = cv_widen(pixel, half);
            sum[half] += v;
            square[half] = cv_dvec_fma(v, v, square[half]);
            product[half] = cv_dvec_fma(v, cv_dvec_swap(v), product[half]);
        }
    }
    add_to_line(tile->out[0], s, CV_SUM_LINE, sum[0], sum[1], floats);
    add_to_line(tile->out[0], s, CV_SQUARE_LINE, square[0], square[1], floats);
    if (s.is_complex)
        add_to_line(tile->out[0], s, CV_PRODUCT_LINE, product[0], product[1], floats);
}

static void moments_run(cv_step *step, const cv_tile *tile)
{
    count_pixels(step->call->op.lines, tile, tile->out[0]);
    each_vector(step, tile, moments_strip);
}

typedef struct {
    cv_vec centre, diagonal, cross, shift;
} affine;

CV_INLINE affine affine_at(const void *coefficients, strip s, int64_t offset, int64_t floats)
{
    const float *from = (const float *)coefficients + s.column + offset;
    return (affine){cv_load_up_to(from + CV_CENTRE_LINE * s.length, floats - offset),
                    cv_load_up_to(from + CV_DIAGONAL_LINE * s.length, floats - offset),
                    cv_load_up_to(from + CV_CROSS_LINE * s.length, floats - offset),
                    cv_load_up_to(from + CV_SHIFT_LINE * s.length, floats - offset)};
}

CV_INLINE cv_vec affine_of(affine a, strip s, const void *x, int64_t at, int64_t floats)
{
    cv_vec u = cv_load_up_to((const float *)x + at, floats) - a.centre, v = cv_fma(a.diagonal, u, a.shift);
    return s.is_complex ? cv_fma(a.cross, cv_swap(u), v) : v;
}

/* These are centred, so float serves within a run. */
typedef struct {
    cv_vec sum, square, product;
} cross_moments;

CV_INLINE void add_pixel(cross_moments *run, cv_vec u, cv_vec g)
{
    run->sum += g;
    run->square = cv_fma(g, u, run->square);
    run->product = cv_fma(g, cv_swap(u), run->product);
}

CV_INLINE void add_run(double *sums, strip s, cross_moments run, int64_t floats)
{
    add_to_line(sums, s, CV_SUM_LINE, cv_widen(run.sum, 0), cv_widen(run.sum, 1), floats);
    add_to_line(sums, s, CV_SQUARE_LINE, cv_widen(run.square, 0), cv_widen(run.square, 1), floats);
    if (s.is_complex)
        add_to_line(sums, s, CV_PRODUCT_LINE, cv_widen(run.product, 0), cv_widen(run.product, 1), floats);
}

CV_INLINE void cross_moments_strip(const cv_tile *tile, strip s, int64_t floats)
{
    const float *x = tile->in[0], *dy = tile->in[1];
    const cv_vec centre = affine_at(tile->in[2], s, 0, floats).centre;
    cross_moments run = {0};
    for (int64_t i = 0, at = s.start; i < s.pixels; i++, at += s.length)
        add_pixel(&run, cv_load_up_to(x + at, floats) - centre, cv_load_up_to(dy + at, floats));
    add_run(tile->out[0], s, run, floats);
}

static void cross_moments_run(cv_step *step, const cv_tile *tile)
{
    count_pixels(step->call->op.lines, tile, tile->out[0]);
    each_vector(step, tile, cross_moments_strip);
}

CV_INLINE void affine_strip(const cv_tile *tile, strip s, int64_t floats)
{
    const affine a = affine_at(tile->in[1], s, 0, floats);
    for (int64_t i = 0, at = s.start; i < s.pixels; i++, at += s.length) {
        cv_vec y = affine_of(a, s, tile->in[0], at, floats);
        ask_ahead(tile->in[0], s, at);
        if (tile->in[2])
            y += cv_load_up_to((const float *)tile->in[2] + at, floats);
        cv_store_up_to((float *)tile->out[0] + at, y, floats);
    }
}

static void affine_run(cv_step *step, const cv_tile *tile)
{
    each_vector(step, tile, affine_strip);
}

CV_INLINE void affine_pair_strip(const cv_tile *tile, strip s, int64_t floats)
{
    const affine a = affine_at(tile->in[1], s, 0, floats), b = affine_at(tile->in[3], s, 0, floats);
    for (int64_t i = 0, at = s.start; i < s.pixels; i++, at += s.length) {
        ask_ahead(tile->in[0], s, at);
        ask_ahead(tile->in[2], s, at);
        cv_store_up_to((float *)tile->out[0] + at,
                       affine_of(a, s, tile->in[0], at, floats) + affine_of(b, s, tile->in[2], at, floats), floats);
    }
}

static void affine_pair_run(cv_step *step, const cv_tile *tile)
{
    each_strip(step->call->op.lines, tile, (strip){.is_complex = true}, CV_LANES, affine_pair_strip);
}

/* Two loops, since the processor overlaps few turns of one in which much waits for a root and a quotient. */
CV_INLINE void activate_strip(cv_formula *first, cv_formula *second, bool is_gradient, const cv_tile *tile, strip s,
                              int64_t floats)
{
    const affine low = affine_at(tile->in[1], s, 0, floats), high = affine_at(tile->in[1], s, CV_LANES, floats);
    const float *x = tile->in[0], *dy = tile->in[2];
    float *y = tile->out[0];
    cv_cvec z[RUN], d[RUN];
    for (int64_t i = 0, at = s.start; i < s.pixels; i++, at += s.length) {
        cv_cvec u = cv_unzip(affine_of(low, s, x, at, floats), affine_of(high, s, x, at + CV_LANES, floats - CV_LANES));
        CV_UNROLL
        for (int line = 0; line < 2 * CV_LANES; line += CV_CACHE_LINE) {
            ask_ahead(x, s, at + line);
            ask_ahead(y, s, at + line);
            if (is_gradient)
                ask_ahead(dy, s, at + line);
        }
        if (!is_gradient)
            z[i] = u;
        d[i] = cv_apply(first, u, u, s.constant);
    }
    if (!is_gradient) {
        for (int64_t i = 0, at = s.start; i < s.pixels; i++, at += s.length)
            cv_store_zipped(y + at, cv_apply(second, z[i], d[i], s.constant), floats);
        return;
    }
    cross_moments sums[2] = {0};
    for (int64_t i = 0, at = s.start; i < s.pixels; i++, at += s.length) {
        cv_cvec g = cv_apply(second, d[i], cv_load_unzipped(dy + at, floats), s.constant);
        cv_store_zipped(y + at, g, floats);
        add_pixel(&sums[0], cv_load_up_to(x + at, floats) - low.centre, cv_zip(g, 0));
        add_pixel(&sums[1], cv_load_up_to(x + at + CV_LANES, floats - CV_LANES) - high.centre, cv_zip(g, 1));
    }
    if (!tile->out[1])
        return;
    add_run(tile->out[1], s, sums[0], floats);
    s.column += CV_LANES;
    if (floats > CV_LANES)
        add_run(tile->out[1], s, sums[1], floats - CV_LANES);
}

#define ACTIVATION_STRIPS(name, first, value, gradient)                           \
    CV_INLINE void value##_strip(const cv_tile *tile, strip s, int64_t floats)    \
    {                                                                             \
        activate_strip(first, value, false, tile, s, floats);                     \
    }                                                                             \
    CV_INLINE void gradient##_strip(const cv_tile *tile, strip s, int64_t floats) \
    {                                                                             \
        activate_strip(first, gradient, true, tile, s, floats);                   \
    }
CV_ACTIVATIONS(ACTIVATION_STRIPS)

#define ACTIVATION_CASE(name, first, value, gradient)           \
    case name:                                                  \
        each_strip(op.lines, tile, s, width, value##_strip);    \
        break;                                                  \
    case name##_GRAD:                                           \
        each_strip(op.lines, tile, s, width, gradient##_strip); \
        break;

static void activate_run(cv_step *step, const cv_tile *tile)
{
    const cv_activation op = step->call->op.activation;
    const strip s = {.is_complex = true, .constant = op.map.constant};
    const int64_t width = (int64_t)2 * CV_LANES;
    if (tile->out[1])
        count_pixels(op.lines, tile, tile->out[1]);
    switch (op.map.function) {
        CV_ACTIVATIONS(ACTIVATION_CASE)
    default:
        break;
    }
}

const cv_kernel CV_FOR_ISA(cv_moments_kernel) = {.run = moments_run};
const cv_kernel CV_FOR_ISA(cv_cross_moments_kernel) = {.run = cross_moments_run};
const cv_kernel CV_FOR_ISA(cv_affine_kernel) = {.run = affine_run};
const cv_kernel CV_FOR_ISA(cv_affine_pair_kernel) = {.run = affine_pair_run};
const cv_kernel CV_FOR_ISA(cv_activate_kernel) = {.run = activate_run};
