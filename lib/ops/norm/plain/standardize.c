/* Whitening each group of each sample, as layer, group and instance norm do, and its gradient. The arithmetic between
 * the passes is in ops/norm/group_formulas.h. A group is `width` consecutive floats of each pixel.
 *
 * All sums are in double, where the products of floats are exact. A sample of one pixel has each group in one piece,
 * which is summed in the order of math/ways.h. Otherwise each float of a pixel has a sum over the pixels, in chunks,
 * and a group's are then added in order. */
#include "ops/norm/standardize.h"
#include "device/cpu/long_sum.h"
#include "device/cpu/share.h"
#include "math/ways.h"
#include "ops/norm/group_formulas.h"
#include "ops/norm/moments.h"

#include <string.h>

/* The moments of x, and in the backward pass those of dy with x. Each has a map of its own. */
enum { OF_X, OF_DY, KINDS };

typedef struct {
    const cv_groups *op;
    int parts, kinds;
    const float *x, *dy;
    float *result;
} operands;

/* Adds a, a x and a swap(x), for so many floats, to the lines of moments from the sums on. */
CV_INLINE void add_products(int parts, const float *restrict a, const float *restrict x, int64_t count,
                            double *restrict sums, double *restrict squares, double *restrict products)
{
    for (int64_t j = 0; j < count; j++) {
        sums[j] += a[j];
        squares[j] += (double)a[j] * x[j];
    }
    for (int64_t j = 0; parts == 2 && j < count; j += 2) {
        products[j] += (double)a[j] * x[j + 1];
        products[j + 1] += (double)a[j + 1] * x[j];
    }
}

static void find_coefficients(const operands *data, double moments[KINDS][CV_GROUP_NUMBERS],
                              float coefficients[KINDS][CV_GROUP_NUMBERS])
{
    const int64_t count = data->op->pixels * data->op->width / data->parts;
    for (int kind = 0; kind < data->kinds; kind++)
        for (int part = 0; part < data->parts; part++)
            moments[kind][CV_COUNT_LINE * data->parts + part] = (double)count;

    const bool is_complex = data->parts == 2;
    if (data->dy)
        cv_group_whiten_grad(is_complex, data->op->eps, moments[OF_X], moments[OF_DY], coefficients[OF_X],
                             coefficients[OF_DY]);
    else
        cv_group_whiten(is_complex, data->op->eps, moments[OF_X], coefficients[OF_X]);
}

/* y = diagonal u + cross swap(u) + shift, with u = x - centre. The lines of coefficients are `line` floats apart. They
 * have numbers for each float if `step` is 1, and for just one real or complex number if it is 0. */
CV_INLINE void apply_affine(int parts, int64_t step, const float *restrict coefficients, int64_t line,
                            const float *restrict x, int64_t count, bool adds, float *restrict y)
{
    for (int64_t j = 0; j < count; j += parts) {
        const float *own = coefficients + j * step;
        CV_UNROLL
        for (int p = 0; p < parts; p++) {
            float u = x[j + p] - own[CV_CENTRE_LINE * line + p];
            float value = fmaf(own[CV_DIAGONAL_LINE * line + p], u, own[CV_SHIFT_LINE * line + p]);
            if (parts == 2)
                value = fmaf(own[CV_CROSS_LINE * line + p], x[j + 1 - p] - own[CV_CENTRE_LINE * line + 1 - p], value);
            y[j + p] = adds ? value + y[j + p] : value;
        }
    }
}

/* The result's floats from `at` on. */
CV_INLINE void apply_maps(int parts, int64_t step, const operands *data, const float *of_x, const float *of_dy,
                          int64_t line, int64_t at, int64_t count)
{
    if (!data->dy) {
        apply_affine(parts, step, of_x, line, data->x + at, count, false, data->result + at);
        return;
    }
    apply_affine(parts, step, of_dy, line, data->dy + at, count, false, data->result + at);
    apply_affine(parts, step, of_x, line, data->x + at, count, true, data->result + at);
}

/* Groups in one piece */

CV_INLINE void sum_piece(int parts, const float *a, const float *x, int64_t count, double *moments)
{
    double ways[CV_NORM_LINES][CV_WAYS] = {0};
    int64_t done = 0;
    for (; done + CV_WAYS <= count; done += CV_WAYS)
        add_products(parts, a + done, x + done, CV_WAYS, ways[CV_SUM_LINE], ways[CV_SQUARE_LINE],
                     ways[CV_PRODUCT_LINE]);
    add_products(parts, a + done, x + done, count - done, ways[CV_SUM_LINE], ways[CV_SQUARE_LINE],
                 ways[CV_PRODUCT_LINE]);

    for (int line = CV_SUM_LINE; line < CV_NORM_LINES; line++) {
        cv_halve_ways(ways[line], CV_WAYS, parts);
        for (int part = 0; part < parts; part++)
            moments[line * parts + part] = ways[line][part];
    }
}

CV_INLINE void whiten_piece(int parts, const operands *data, int64_t at)
{
    const int64_t width = data->op->width;
    double moments[KINDS][CV_GROUP_NUMBERS];
    for (int kind = 0; kind < data->kinds; kind++)
        sum_piece(parts, (kind == OF_DY ? data->dy : data->x) + at, data->x + at, width, moments[kind]);

    float coefficients[KINDS][CV_GROUP_NUMBERS];
    find_coefficients(data, moments, coefficients);
    apply_maps(parts, 0, data, coefficients[OF_X], coefficients[OF_DY], parts, at, width);
}

static void whiten_pieces(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const operands *data = context;
    for (int64_t group = begin; group < end; group++) {
        if (data->parts == 2)
            whiten_piece(2, data, group * data->op->width);
        else
            whiten_piece(1, data, group * data->op->width);
    }
}

/* Groups over many pixels. For each kind, the sums have lines of a pixel's length, as the coefficients in the staging
 * do. */

static int64_t pixel_floats(const operands *data)
{
    return data->op->groups * data->op->width;
}

static int64_t kind_numbers(const operands *data)
{
    return CV_NORM_LINES * pixel_floats(data);
}

static void sum_pixels(const void *context, const cv_tile *tile, const cv_terms *terms)
{
    const operands *data = context;
    const int64_t length = pixel_floats(data);
    memset(terms->chain, 0, data->kinds * kind_numbers(data) * sizeof(double));

    for (int64_t at = terms->begin * length; at < terms->end * length; at += length) {
        for (int kind = 0; kind < data->kinds; kind++) {
            double *lines = (double *)terms->chain + kind * kind_numbers(data);
            add_products(data->parts, (kind == OF_DY ? data->dy : data->x) + at, data->x + at, length,
                         lines + CV_SUM_LINE * length, lines + CV_SQUARE_LINE * length,
                         lines + CV_PRODUCT_LINE * length);
        }
    }
}

static cv_long_sum sum_over_pixels(const operands *data)
{
    return (cv_long_sum){
        .chunking = cv_moments_chunking(data->op->pixels),
        .bands = 1,
        .dtype = CV_F64,
        .chain_bytes = data->kinds * kind_numbers(data) * sizeof(double),
        .work = data->kinds * kind_numbers(data),
        .extend = sum_pixels,
    };
}

/* From a group's sums for each float of a pixel, to its coefficients for each. */
static void spread_coefficients(const operands *data, int64_t group, const double *sums, float *spread)
{
    const int64_t width = data->op->width;
    const int64_t parts = data->parts;

    double moments[KINDS][CV_GROUP_NUMBERS] = {0};
    for (int kind = 0; kind < data->kinds; kind++) {
        for (int64_t line = 0; line < CV_NORM_LINES; line++) {
            const double *from = sums + kind * kind_numbers(data) + line * pixel_floats(data) + group * width;
            for (int64_t j = 0; j < width; j++)
                moments[kind][line * parts + j % parts] += from[j];
        }
    }

    float coefficients[KINDS][CV_GROUP_NUMBERS] = {0};
    find_coefficients(data, moments, coefficients);

    for (int kind = 0; kind < data->kinds; kind++) {
        for (int64_t line = 0; line < CV_NORM_LINES; line++) {
            float *to = spread + kind * kind_numbers(data) + line * pixel_floats(data) + group * width;
            for (int64_t j = 0; j < width; j++)
                to[j] = coefficients[kind][line * parts + j % parts];
        }
    }
}

static void map_pixels(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const operands *data = context;
    const int64_t length = pixel_floats(data);
    const float *of_x = tile->staging;
    const float *of_dy = of_x + kind_numbers(data);

    for (int64_t at = begin * length; at < end * length; at += length) {
        if (data->parts == 2)
            apply_maps(2, 1, data, of_x, of_dy, length, at, length);
        else
            apply_maps(1, 1, data, of_x, of_dy, length, at, length);
    }
}

static void whiten_sample(const operands *data, const cv_tile *tile)
{
    const cv_long_sum sum = sum_over_pixels(data);
    cv_long_sum_of_a_sample(&sum, tile, data);

    for (int64_t group = 0; group < data->op->groups; group++)
        spread_coefficients(data, group, cv_long_sum_total(&sum, tile, 0), tile->staging);
    cv_share(tile, data->op->pixels, sum.work, map_pixels, data);
}

/* The kernel */

static operands shape_of(const cv_call *call)
{
    return (operands){
        .op = call->attributes, .parts = cv_dtype_parts(call->in[0].type.dtype), .kinds = call->input_count};
}

static bool plan(cv_planned_call *planned, cv_error *err)
{
    const operands data = shape_of(planned->call);
    if (data.op->pixels == 1)
        return true;

    const cv_long_sum sum = sum_over_pixels(&data);
    cv_long_sum_plan(&sum, planned);
    planned->staging_bytes = KINDS * kind_numbers(&data) * sizeof(float);
    return true;
}

static void run(cv_planned_call *planned, const cv_tile *tile)
{
    operands data = shape_of(planned->call);
    data.x = tile->in[0];
    data.dy = tile->in[1];
    data.result = tile->out[0];
    if (data.op->pixels == 1) {
        cv_share(tile, tile->rows * data.op->groups, data.op->width * CV_NORM_LINES * data.kinds, whiten_pieces, &data);
        return;
    }

    const int64_t sample_floats = data.op->pixels * pixel_floats(&data);
    for (int64_t row = 0; row < tile->rows; row++) {
        whiten_sample(&data, tile);
        data.x += sample_floats;
        data.result += sample_floats;
        if (data.dy)
            data.dy += sample_floats;
    }
}

const cv_kernel CV_FOR_ISA(cv_standardize_definition) = {.plan = plan, .run = run};
