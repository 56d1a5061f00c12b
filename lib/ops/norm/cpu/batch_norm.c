/* The fast paths of batch normalisation's passes over the activations, and of their fusions.
 *
 * A tile is a matrix with a row of floats for each pixel. Each pass takes a run of pixels that fits the first cache,
 * and goes down one strip of its columns at a time, with that strip's coefficients and sums in registers. */
#include "device/cpu/long_sum.h"
#include "device/cpu/share.h"
#include "ops/map/activations.h"
#include "ops/map/cpu/formula.h"
#include "ops/norm/channel_formulas.h"
#include "ops/norm/fused.h"
#include "ops/norm/moments.h"

#include <assert.h>
#include <string.h>

/* Sizes are in floats. */
typedef struct {
    int64_t start; /* of its first pixel, in the tile */
    int64_t pixels;
    int64_t length; /* of a whole pixel, and so of a line of moments or coefficients */
    int64_t column; /* where in a pixel it starts */
    bool is_complex;
    float constant;  /* of a fused activation */
    double *moments; /* the chain that a run is added to, or NULL */
} strip;

/* Pixels of a tile, and the chain of their moments if they have any. */
typedef struct {
    int64_t begin, end;
    double *moments;
} pixels;

typedef void pass_function(const cv_call *call, const cv_tile *tile, pixels which);

/* `floats` is the strip's width. It is a constant for all strips but a last, narrower one. */
typedef void strip_function(const cv_tile *tile, strip s, int64_t floats);

/* `s` brings what is the same for all the strips. */
CV_INLINE void for_each_strip(cv_lines op, const cv_tile *given_tile, pixels which, strip s, int64_t width,
                              strip_function *function)
{
    /* The compiler can tell that no store changes a copy, and leaves its pointers in registers. */
    const cv_tile tile = *given_tile;
    s.length = op.length;
    s.moments = which.moments;

    for (int64_t first = which.begin; first < which.end; first += s.pixels) {
        s.pixels = which.moments ? cv_end_of_run(op.lines, first) - first : cv_min(CV_RUN_PIXELS, which.end - first);
        for (s.column = 0; s.column < op.length; s.column += width) {
            s.start = first * op.length + s.column;
            if (s.column + width <= op.length)
                function(&tile, s, width);
            else
                function(&tile, s, op.length - s.column);
        }
    }
}

/* The attributes of a fused activation begin with these too. */
CV_INLINE cv_lines lines_of(const cv_call *call)
{
    return *(const cv_lines *)call->attributes;
}

/* Strips one vector wide, with `is_complex` as a constant. */
CV_INLINE void for_each_vector_strip(const cv_call *call, const cv_tile *tile, pixels which, strip_function *function)
{
    if (call->in[0].type.dtype == CV_C64)
        for_each_strip(lines_of(call), tile, which, (strip){.is_complex = true}, CV_LANES, function);
    else
        for_each_strip(lines_of(call), tile, which, (strip){.is_complex = false}, CV_LANES, function);
}

/* Where a pixel of the strip starts in the tile. */
CV_INLINE int64_t pixel_offset(strip s, int64_t pixel)
{
    return s.start + pixel * s.length;
}

/* A stored activation comes from memory, and strips are not an order that the processor foresees. So each load asks for
 * its place in the next run. That may lie past the end, where a prefetch does no harm. */
CV_INLINE void prefetch_next_run(const void *data, strip s, int64_t at)
{
    uintptr_t place = (uintptr_t)data + (at + CV_RUN_PIXELS * s.length) * sizeof(float);
    __builtin_prefetch((const void *)place); /* NOLINT(performance-no-int-to-ptr) */
}

/* Moments. */

CV_INLINE void add_to_line(strip s, int line, cv_dvec low, cv_dvec high, int64_t floats)
{
    double *sums = s.moments + line * s.length + s.column;
    if (floats >= CV_LANES) {
        *(cv_dvec *)sums += low;
        *(cv_dvec *)(sums + CV_DOUBLE_LANES) += high;
    } else {
        for (int64_t i = 0; i < floats; i++)
            sums[i] += i < CV_DOUBLE_LANES ? low[i] : high[i - CV_DOUBLE_LANES];
    }
}

/* The mean is not known yet, so these sums need double throughout. */
CV_INLINE void moments_strip(const cv_tile *tile, strip s, int64_t floats)
{
    const float *x = (const float *)tile->in[0] + s.start;
    cv_dvec sum[2] = {0};
    cv_dvec square[2] = {0};
    cv_dvec product[2] = {0};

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

    add_to_line(s, CV_SUM_LINE, sum[0], sum[1], floats);
    add_to_line(s, CV_SQUARE_LINE, square[0], square[1], floats);
    if (s.is_complex)
        add_to_line(s, CV_PRODUCT_LINE, product[0], product[1], floats);
}

static void moments_pass(const cv_call *call, const cv_tile *tile, pixels which)
{
    assert(which.moments);
    for_each_vector_strip(call, tile, which, moments_strip);
}

/* The affine map y = diagonal u + cross swap(u) + shift, with u = x - centre. On (re, im) pairs, that is a 2 x 2
 * matrix for each channel. */

typedef struct {
    cv_vec centre, diagonal, cross, shift;
} affine;

/* The coefficients of the vector that starts `offset` floats into the strip. */
CV_INLINE affine load_affine(const void *coefficients, strip s, int64_t offset, int64_t floats)
{
    const float *from = (const float *)coefficients + s.column + offset;
    return (affine){
        .centre = cv_load_up_to(from + CV_CENTRE_LINE * s.length, floats - offset),
        .diagonal = cv_load_up_to(from + CV_DIAGONAL_LINE * s.length, floats - offset),
        .cross = cv_load_up_to(from + CV_CROSS_LINE * s.length, floats - offset),
        .shift = cv_load_up_to(from + CV_SHIFT_LINE * s.length, floats - offset),
    };
}

CV_INLINE cv_vec apply_affine(affine a, strip s, const float *x, int64_t floats)
{
    cv_vec u = cv_load_up_to(x, floats) - a.centre;
    cv_vec y = cv_fma(a.diagonal, u, a.shift);
    if (s.is_complex)
        y = cv_fma(a.cross, cv_swap(u), y);
    return y;
}

CV_INLINE void affine_strip(const cv_tile *tile, strip s, int64_t floats)
{
    const float *x = tile->in[0];
    const affine a = load_affine(tile->in[1], s, 0, floats);
    const float *addend = tile->in[2];
    float *y = tile->out[0];

    for (int64_t i = 0; i < s.pixels; i++) {
        int64_t at = pixel_offset(s, i);
        cv_vec value = apply_affine(a, s, x + at, floats);
        prefetch_next_run(x, s, at);
        if (addend)
            value += cv_load_up_to(addend + at, floats);
        cv_store_up_to(y + at, value, floats);
    }
}

static void affine_pass(const cv_call *call, const cv_tile *tile, pixels which)
{
    for_each_vector_strip(call, tile, which, affine_strip);
}

CV_INLINE void affine_pair_strip(const cv_tile *tile, strip s, int64_t floats)
{
    const float *x1 = tile->in[0];
    const affine a1 = load_affine(tile->in[1], s, 0, floats);
    const float *x2 = tile->in[2];
    const affine a2 = load_affine(tile->in[3], s, 0, floats);
    float *y = tile->out[0];

    for (int64_t i = 0; i < s.pixels; i++) {
        int64_t at = pixel_offset(s, i);
        prefetch_next_run(x1, s, at);
        prefetch_next_run(x2, s, at);

        cv_vec y1 = apply_affine(a1, s, x1 + at, floats);
        cv_vec y2 = apply_affine(a2, s, x2 + at, floats);
        cv_store_up_to(y + at, y1 + y2, floats);
    }
}

static void affine_pair_pass(const cv_call *call, const cv_tile *tile, pixels which)
{
    for_each_strip(lines_of(call), tile, which, (strip){.is_complex = true}, CV_LANES, affine_pair_strip);
}

/* Cross moments, of a gradient with u = x - centre. These are centred, so float serves within a run. */

typedef struct {
    cv_vec sum, square, product;
} cross_moments;

CV_INLINE void add_pixel(cross_moments *run, cv_vec u, cv_vec gradient)
{
    run->sum += gradient;
    run->square = cv_fma(gradient, u, run->square);
    run->product = cv_fma(gradient, cv_swap(u), run->product);
}

CV_INLINE void add_run(strip s, cross_moments run, int64_t floats)
{
    add_to_line(s, CV_SUM_LINE, cv_widen(run.sum, 0), cv_widen(run.sum, 1), floats);
    add_to_line(s, CV_SQUARE_LINE, cv_widen(run.square, 0), cv_widen(run.square, 1), floats);
    if (s.is_complex)
        add_to_line(s, CV_PRODUCT_LINE, cv_widen(run.product, 0), cv_widen(run.product, 1), floats);
}

CV_INLINE void cross_moments_strip(const cv_tile *tile, strip s, int64_t floats)
{
    const float *x = tile->in[0];
    const float *dy = tile->in[1];
    const cv_vec centre = load_affine(tile->in[2], s, 0, floats).centre;

    cross_moments run = {0};
    for (int64_t i = 0; i < s.pixels; i++) {
        int64_t at = pixel_offset(s, i);
        cv_vec u = cv_load_up_to(x + at, floats) - centre;
        add_pixel(&run, u, cv_load_up_to(dy + at, floats));
    }
    add_run(s, run, floats);
}

static void cross_moments_pass(const cv_call *call, const cv_tile *tile, pixels which)
{
    assert(which.moments);
    for_each_vector_strip(call, tile, which, cross_moments_strip);
}

/* An activation fused with the affine map. With z = affine(x) and d = first(z), its result is value(z, d) and its
 * gradient is gradient(d, dy), as CV_ACTIVATIONS has them.
 *
 * A strip is two vectors wide, which unzip into one of real parts and one of imaginary parts. It takes two loops, since
 * the processor overlaps few turns of one in which much waits for a root and a quotient. */

enum { ACTIVATION_WIDTH = 2 * CV_LANES };

typedef struct {
    affine low, high;
} two_affines;

CV_INLINE two_affines load_two_affines(const void *coefficients, strip s, int64_t floats)
{
    return (two_affines){
        .low = load_affine(coefficients, s, 0, floats),
        .high = load_affine(coefficients, s, CV_LANES, floats),
    };
}

CV_INLINE cv_cvec apply_two_affines(const two_affines *a, strip s, const float *x, int64_t floats)
{
    cv_vec low = apply_affine(a->low, s, x, floats);
    cv_vec high = apply_affine(a->high, s, x + CV_LANES, floats - CV_LANES);
    return cv_unzip(low, high);
}

CV_INLINE void prefetch_two_vectors(const void *data, strip s, int64_t at)
{
    CV_UNROLL
    for (int offset = 0; offset < ACTIVATION_WIDTH; offset += CV_CACHE_LINE)
        prefetch_next_run(data, s, at + offset);
}

CV_INLINE void activation_strip(cv_formula *first, cv_formula *value, const cv_tile *tile, strip s, int64_t floats)
{
    const float *x = tile->in[0];
    const two_affines a = load_two_affines(tile->in[1], s, floats);
    float *y = tile->out[0];

    cv_cvec z[CV_RUN_PIXELS];
    cv_cvec d[CV_RUN_PIXELS];
    for (int64_t i = 0; i < s.pixels; i++) {
        int64_t at = pixel_offset(s, i);
        cv_cvec normalised = apply_two_affines(&a, s, x + at, floats);
        prefetch_two_vectors(x, s, at);
        prefetch_two_vectors(y, s, at);
        z[i] = normalised;
        d[i] = cv_apply(first, normalised, normalised, s.constant);
    }

    for (int64_t i = 0; i < s.pixels; i++) {
        cv_cvec result = cv_apply(value, z[i], d[i], s.constant);
        cv_store_zipped(y + pixel_offset(s, i), result, floats);
    }
}

/* Writes dz, and adds its cross moments with x to the chain if there is one. */
CV_INLINE void activation_grad_strip(cv_formula *first, cv_formula *gradient, const cv_tile *tile, strip s,
                                     int64_t floats)
{
    const float *x = tile->in[0];
    const two_affines a = load_two_affines(tile->in[1], s, floats);
    const float *dy = tile->in[2];
    float *dz = tile->out[0];

    cv_cvec d[CV_RUN_PIXELS];
    for (int64_t i = 0; i < s.pixels; i++) {
        int64_t at = pixel_offset(s, i);
        cv_cvec z = apply_two_affines(&a, s, x + at, floats);
        prefetch_two_vectors(x, s, at);
        prefetch_two_vectors(dz, s, at);
        prefetch_two_vectors(dy, s, at);
        d[i] = cv_apply(first, z, z, s.constant);
    }

    cross_moments low = {0};
    cross_moments high = {0};
    for (int64_t i = 0; i < s.pixels; i++) {
        int64_t at = pixel_offset(s, i);
        cv_cvec result = cv_apply(gradient, d[i], cv_load_unzipped(dy + at, floats), s.constant);
        cv_store_zipped(dz + at, result, floats);

        cv_vec u_low = cv_load_up_to(x + at, floats) - a.low.centre;
        add_pixel(&low, u_low, cv_zip(result, 0));
        cv_vec u_high = cv_load_up_to(x + at + CV_LANES, floats - CV_LANES) - a.high.centre;
        add_pixel(&high, u_high, cv_zip(result, 1));
    }
    if (!s.moments)
        return;

    add_run(s, low, floats);
    if (floats > CV_LANES) {
        s.column += CV_LANES;
        add_run(s, high, floats - CV_LANES);
    }
}

/* Two strip functions for each activation, named for its formulas, which are inlined into them. */
#define DEFINE_STRIPS(name, first, value, gradient)                               \
    CV_INLINE void value##_strip(const cv_tile *tile, strip s, int64_t floats)    \
    {                                                                             \
        activation_strip(first, value, tile, s, floats);                          \
    }                                                                             \
    CV_INLINE void gradient##_strip(const cv_tile *tile, strip s, int64_t floats) \
    {                                                                             \
        activation_grad_strip(first, gradient, tile, s, floats);                  \
    }
CV_ACTIVATIONS(DEFINE_STRIPS)

#define ACTIVATION_CASES(name, first, value, gradient)                                \
    case name:                                                                        \
        for_each_strip(op.lines, tile, which, s, ACTIVATION_WIDTH, value##_strip);    \
        break;                                                                        \
    case name##_GRAD:                                                                 \
        for_each_strip(op.lines, tile, which, s, ACTIVATION_WIDTH, gradient##_strip); \
        break;

static void activate_pass(const cv_call *call, const cv_tile *tile, pixels which)
{
    const cv_activation op = *(const cv_activation *)call->attributes;
    const strip s = {.is_complex = true, .constant = op.map.constant};

    switch (op.map.function) {
        CV_ACTIVATIONS(ACTIVATION_CASES)
    default:
        break;
    }
}

/* Running a pass. If the call has moments, they are its last output, and the pass goes by their chunks. */

typedef struct {
    const cv_call *call;
    pass_function *function;
} pass;

static bool has_moments(const cv_call *call)
{
    return call->out[call->output_count - 1].type.scope == CV_PARTIAL;
}

static void run_pixels(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const pass *p = context;
    p->function(p->call, tile, (pixels){.begin = begin, .end = end});
}

static void extend_moments(const void *context, const cv_tile *tile, const cv_terms *terms)
{
    const pass *p = context;
    const int64_t length = lines_of(p->call).length;
    double *moments = terms->chain;
    if (terms->is_fresh)
        memset(moments, 0, CV_NORM_LINES * length * sizeof(double));

    for (int64_t j = 0; j < length; j++)
        moments[CV_COUNT_LINE * length + j] += (double)(terms->end - terms->begin);
    p->function(p->call, tile, (pixels){terms->begin, terms->end, moments});
}

static cv_long_sum sum_of(const cv_call *call)
{
    const cv_lines op = lines_of(call);
    return (cv_long_sum){
        .chunking = cv_moments_chunking(op.lines),
        .bands = 1,
        .dtype = CV_F64,
        .chain_bytes = CV_NORM_LINES * op.length * sizeof(double),
        .work = (call->input_count + call->output_count) * op.length,
        .extend = extend_moments,
    };
}

static bool plan(cv_planned_call *planned, cv_error *err)
{
    const cv_long_sum sum = sum_of(planned->call);
    if (has_moments(planned->call))
        cv_long_sum_plan(&sum, planned);
    return true;
}

static void run_pass(const cv_call *call, const cv_tile *tile, pass_function *function)
{
    const pass p = {.call = call, .function = function};
    const cv_long_sum sum = sum_of(call);
    if (!has_moments(call)) {
        cv_share(tile, tile->rows * sum.chunking.terms, sum.work, run_pixels, &p);
        return;
    }

    cv_long_sum_add(&sum, tile, &p);
    if (tile->last)
        memcpy(tile->out[call->output_count - 1], cv_long_sum_total(&sum, tile, 0), sum.chain_bytes);
}

static void moments_run(cv_planned_call *planned, const cv_tile *tile)
{
    run_pass(planned->call, tile, moments_pass);
}

static void cross_moments_run(cv_planned_call *planned, const cv_tile *tile)
{
    run_pass(planned->call, tile, cross_moments_pass);
}

static void affine_run(cv_planned_call *planned, const cv_tile *tile)
{
    run_pass(planned->call, tile, affine_pass);
}

static void affine_pair_run(cv_planned_call *planned, const cv_tile *tile)
{
    run_pass(planned->call, tile, affine_pair_pass);
}

static void activate_run(cv_planned_call *planned, const cv_tile *tile)
{
    run_pass(planned->call, tile, activate_pass);
}

const cv_kernel CV_FOR_ISA(cv_moments_kernel) = {.plan = plan, .run = moments_run};
const cv_kernel CV_FOR_ISA(cv_cross_moments_kernel) = {.plan = plan, .run = cross_moments_run};
const cv_kernel CV_FOR_ISA(cv_affine_kernel) = {.plan = plan, .run = affine_run};
const cv_kernel CV_FOR_ISA(cv_affine_pair_kernel) = {.plan = plan, .run = affine_pair_run};
const cv_kernel CV_FOR_ISA(cv_activate_kernel) = {.plan = plan, .run = activate_run};
