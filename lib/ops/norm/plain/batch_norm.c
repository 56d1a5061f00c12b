/* The definitions of batch normalisation's passes over the activations; ops/norm/channel_formulas.h has the arithmetic
 * between them. A pixel is a line of floats. A float's partner is the other part of its complex number. */
#include "device/cpu/kernel.h"
#include "ops/lines.h"
#include "ops/norm/channel_formulas.h"
#include "ops/norm/moments.h"

typedef struct {
    const cv_tile *tile;
    int64_t length, column, partner;
} column;

typedef struct {
    double of[CV_NORM_LINES];
} moments;

static float coefficient(column c, int input, int line, int64_t index)
{
    return ((const float *)c.tile->in[input])[line * c.length + index];
}

static float value_at(column c, int input, int64_t pixel, int64_t index)
{
    return ((const float *)c.tile->in[input])[pixel * c.length + index];
}

/* The mean is not known yet, so these sums need double throughout. Their products are exact there. */
static moments moments_of_run(column c, int64_t begin, int64_t end)
{
    moments run = {{[CV_COUNT_LINE] = (double)(end - begin)}};
    for (int64_t pixel = begin; pixel < end; pixel++) {
        double x = value_at(c, 0, pixel, c.column);
        run.of[CV_SUM_LINE] += x;
        run.of[CV_SQUARE_LINE] += x * x;
        run.of[CV_PRODUCT_LINE] += x * value_at(c, 0, pixel, c.partner);
    }
    return run;
}

/* Of a gradient with u = x - centre. These are centred, so float serves within a run. */
static moments cross_moments_of_run(column c, int64_t begin, int64_t end)
{
    float sum = 0;
    float square = 0;
    float product = 0;
    for (int64_t pixel = begin; pixel < end; pixel++) {
        float dy = value_at(c, 1, pixel, c.column);
        sum += dy;
        square = fmaf(dy, value_at(c, 0, pixel, c.column) - coefficient(c, 2, CV_CENTRE_LINE, c.column), square);
        product = fmaf(dy, value_at(c, 0, pixel, c.partner) - coefficient(c, 2, CV_CENTRE_LINE, c.partner), product);
    }
    return (moments){{(double)(end - begin), sum, square, product}};
}

static void add_moments(moments *to, moments from)
{
    for (int line = 0; line < CV_NORM_LINES; line++)
        to->of[line] += from.of[line];
}

static moments moments_of_slice(column c, int64_t pixels_of_a_sample)
{
    const int64_t pixels = c.tile->rows * pixels_of_a_sample;
    const bool is_cross = c.tile->in[1] != NULL;

    moments total = {0};
    for (int64_t pixel = 0; pixel < pixels;) {
        const int64_t chunk_end = cv_end_of_chunk(cv_moments_chunking(pixels_of_a_sample), pixel, pixels);
        moments chunk = {0};
        while (pixel < chunk_end) {
            const int64_t end = cv_end_of_run(pixels_of_a_sample, pixel);
            add_moments(&chunk, is_cross ? cross_moments_of_run(c, pixel, end) : moments_of_run(c, pixel, end));
            pixel = end;
        }
        add_moments(&total, chunk);
    }
    return total;
}

static column column_at(const cv_planned_call *planned, const cv_tile *tile, int64_t index)
{
    const cv_lines *op = planned->call->attributes;
    const bool is_complex = planned->call->in[0].type.dtype == CV_C64;
    return (column){.tile = tile, .length = op->length, .column = index, .partner = is_complex ? index ^ 1 : index};
}

static void run_moments(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_lines *op = planned->call->attributes;
    double *result = tile->out[0];

    for (int64_t j = 0; j < op->length; j++) {
        const column c = column_at(planned, tile, j);
        moments total = moments_of_slice(c, op->lines);
        if (c.partner == j)
            total.of[CV_PRODUCT_LINE] = 0;
        for (int line = 0; line < CV_NORM_LINES; line++)
            result[line * op->length + j] = total.of[line];
    }
}

/* y = diagonal u + cross (u's partner) + shift, with u = x - centre; and then the addend, if there is one. */
static void run_affine(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_lines *op = planned->call->attributes;
    float *result = tile->out[0];

    for (int64_t pixel = 0; pixel < tile->rows * op->lines; pixel++) {
        for (int64_t j = 0; j < op->length; j++) {
            const column c = column_at(planned, tile, j);
            float u = value_at(c, 0, pixel, j) - coefficient(c, 1, CV_CENTRE_LINE, j);
            float partner = value_at(c, 0, pixel, c.partner) - coefficient(c, 1, CV_CENTRE_LINE, c.partner);

            float y = fmaf(coefficient(c, 1, CV_DIAGONAL_LINE, j), u, coefficient(c, 1, CV_SHIFT_LINE, j));
            if (c.partner != j)
                y = fmaf(coefficient(c, 1, CV_CROSS_LINE, j), partner, y);
            if (tile->in[2])
                y += value_at(c, 2, pixel, j);
            result[pixel * op->length + j] = y;
        }
    }
}

const cv_kernel CV_FOR_ISA(cv_moments_definition) = {.run = run_moments};
const cv_kernel CV_FOR_ISA(cv_affine_definition) = {.run = run_affine};
