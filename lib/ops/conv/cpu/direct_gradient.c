/* The fast path of a direct convolution's weight gradient: dy transposed, times the windows of x, summed over pixels.
 *
 * The gradient of a group is a matrix with a row for each output channel, and a column for each term. It is cut into
 * bands that fit the cache. Where so few terms would leave vectors part empty, a band is summed transposed. */
#include "base/memory.h"
#include "device/cpu/long_sum.h"
#include "device/cpu/share.h"
#include "device/cpu/simd/multiply.h"
#include "device/cpu/simd/transpose.h"
#include "ops/conv/cpu/kernels.h"
#include "ops/conv/cpu/windows.h"

/* A band's sides, in floats; and how many pixels are gathered at a time. */
enum { BAND_ROWS = 256, BAND_COLUMNS = 192, STEP_PIXELS = 128 };

typedef struct {
    cv_conv_pass pass;
    cv_product_form form;
    cv_conv_phase of_x, of_dy;
    int64_t band_outputs, band_terms;
    int64_t bands_down, bands_across;
    bool is_transposed;
    int64_t dy_row, window_row, sum_row, sum_plane; /* in floats */
    cv_long_sum sum;
} geometry;

typedef struct {
    int64_t group;
    int64_t first_output, outputs;
    int64_t first_term, terms;
} band;

static int64_t term_count(const geometry *g)
{
    return g->pass.taps * g->pass.inputs;
}

static band band_at(const geometry *g, int64_t index)
{
    band b = {.group = index / (g->bands_down * g->bands_across)};
    b.first_output = index / g->bands_across % g->bands_down * g->band_outputs;
    b.outputs = cv_min(g->band_outputs, g->pass.outputs - b.first_output);
    b.first_term = index % g->bands_across * g->band_terms;
    b.terms = cv_min(g->band_terms, term_count(g) - b.first_term);
    return b;
}

/* One factor, for some pixels. */
typedef struct {
    const float *data;
    int64_t floats, pixel_stride, plane_stride;
} factor;

/* The factor that vectors run along must be readable in whole ones. */
static factor gather(const geometry *g, cv_gathering how, bool is_left, const float *image, int64_t first,
                     int64_t pixels, float *to)
{
    enum { LONGEST_UNPACKED_PIXEL = 128 }; /* in floats; longer ones would crowd a few sets of the cache */
    how.channels = g->pass.window.groups * how.group_channels;
    how.plane_stride = STEP_PIXELS * how.row_stride;
    const int64_t floats = how.terms * cv_form_width(g->form);
    const int64_t pixel = how.channels * g->pass.parts;

    const bool is_a_matrix = cv_form_planes(g->form) == 1 && (how.phase == &g->of_dy || cv_conv_is_pointwise(&g->pass));
    if (is_a_matrix && pixel <= LONGEST_UNPACKED_PIXEL && (is_left || floats % CV_LANES == 0))
        return (factor){image + first * pixel + (how.first_channel + how.first_term) * g->pass.parts, floats, pixel};

    cv_stretches outputs;
    CV_FOR_ISA(cv_find_stretches)(how.phase, first, pixels, &outputs);
    CV_FOR_ISA(cv_gather_windows)(&how, &outputs, image, to);
    return (factor){to, floats, how.row_stride, how.plane_stride};
}

static void multiply(const geometry *g, const cv_tile *tile, factor left, factor right, int64_t pixels, bool is_fresh,
                     float *chain)
{
    const cv_product product = {
        .rows = left.floats,
        .columns = right.floats,
        .walk = {pixels, .left_row = 1, .left_term = left.pixel_stride, .right_vector = CV_LANES,
                 .right_term = right.pixel_stride},
        .result_row = g->sum_row,
        .result_vector = CV_LANES,
        .mode = is_fresh ? CV_OVERWRITE : CV_CONTINUE,
        .planes = cv_form_planes(g->form),
        .left_plane = left.plane_stride,
        .right_plane = right.plane_stride,
        .result_plane = g->sum_plane,
        .prefetch = tile->prefetch,
    };
    CV_FOR_ISA(cv_multiply)(&product, left.data, right.data, chain);
}

static void extend(const void *context, const cv_tile *tile, const cv_terms *terms)
{
    const cv_planned_call *planned = context;
    const geometry *g = planned->state;
    const cv_conv_operands data = cv_conv_operands_of(planned->call, tile);
    const band b = band_at(g, terms->band);
    const int64_t planes = cv_form_planes(g->form);
    float *dy = tile->scratch;
    float *windows = dy + planes * STEP_PIXELS * g->dy_row;

    const cv_gathering of_dy = {
        .phase = &g->of_dy,
        .first_channel = b.group * g->pass.outputs,
        .group_channels = g->pass.outputs,
        .first_term = b.first_output,
        .terms = b.outputs,
        .packing = cv_packing_of(g->form, true),
        .row_stride = g->dy_row,
    };
    const cv_gathering of_x = {
        .phase = &g->of_x,
        .first_channel = b.group * g->pass.inputs,
        .group_channels = g->pass.inputs,
        .first_term = b.first_term,
        .terms = b.terms,
        .packing = cv_packing_of(g->form, false),
        .row_stride = g->window_row,
    };

    for (int64_t first = terms->begin; first < terms->end;) {
        const int64_t pixels = cv_even_piece(terms->end - first, STEP_PIXELS);
        const factor by_output = gather(g, of_dy, !g->is_transposed, data.dy, first, pixels, dy);
        const factor by_term = gather(g, of_x, g->is_transposed, data.x, first, pixels, windows);

        const bool is_fresh = terms->is_fresh && first == terms->begin;
        if (g->is_transposed)
            multiply(g, tile, by_term, by_output, pixels, is_fresh, terms->chain);
        else
            multiply(g, tile, by_output, by_term, pixels, is_fresh, terms->chain);
        first += pixels;
    }
}

/* One output channel's gradient, from a band's total. `row` counts floats. */
static void unpack_row(const geometry *g, const float *total, int64_t row, int64_t terms, float *to)
{
    if (!g->is_transposed) {
        cv_unpack_gradient(g->form, total + row * g->sum_row, g->sum_row, g->sum_plane, terms, to);
        return;
    }

    const int64_t width = cv_form_width(g->form);
    float rows[2][BAND_COLUMNS] = {0};
    const cv_transposition back = {1, terms * width, width, g->sum_row, BAND_COLUMNS};
    CV_FOR_ISA(cv_transpose)(&back, total + row, rows[0]);
    cv_unpack_gradient(g->form, rows[0], BAND_COLUMNS, 0, terms, to);
}

/* The totals have an output channel's terms by tap and then by input, and the weight has them the other way. */
static void store_channels(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const geometry *g = context;
    const cv_conv_pass *pass = &g->pass;
    const cv_transposition to_weight = {
        .parts = pass->parts,
        .rows = pass->taps,
        .columns = pass->inputs,
        .from_row = pass->inputs * pass->parts,
        .to_row = pass->taps * pass->parts,
    };

    for (int64_t channel = begin; channel < end; channel++) {
        const int64_t output = channel % pass->outputs;
        const int64_t first_band =
            (channel / pass->outputs * g->bands_down + output / g->band_outputs) * g->bands_across;
        const int64_t row = output % g->band_outputs * cv_form_width(g->form);
        float *gradient = (float *)tile->out[0] + channel * term_count(g) * pass->parts;
        float *by_tap = pass->taps == 1 ? gradient : tile->scratch;

        for (int64_t across = 0; across < g->bands_across; across++) {
            const float *total = cv_long_sum_total(&g->sum, tile, first_band + across);
            const int64_t first = across * g->band_terms;
            unpack_row(g, total, row, cv_min(g->band_terms, term_count(g) - first), by_tap + first * pass->parts);
        }
        if (pass->taps > 1)
            CV_FOR_ISA(cv_transpose)(&to_weight, by_tap, gradient);
    }
}

static bool plan(cv_planned_call *planned, cv_error *err)
{
    geometry *g = cv_alloc(1, sizeof *g, err);
    if (!g)
        return false;
    planned->state = g;

    g->pass = cv_conv_pass_of(planned->call);
    g->form = cv_direct_form(&g->pass);
    g->of_x = cv_conv_phase_at(&g->pass, 0);
    g->of_dy = cv_conv_phase_of_pixels(g->of_x.outputs);

    const int64_t width = cv_form_width(g->form);
    const int64_t planes = cv_form_planes(g->form);
    g->band_outputs = cv_even_piece(g->pass.outputs, BAND_ROWS / g->pass.parts);
    g->band_terms = cv_min(term_count(g), BAND_COLUMNS / width);
    g->bands_down = cv_ceil_div(g->pass.outputs, g->band_outputs);
    g->bands_across = cv_ceil_div(term_count(g), g->band_terms);

    const int64_t rows = g->band_outputs * width;
    g->dy_row = cv_padded_row(rows);
    const int64_t columns = g->band_terms * width;
    g->window_row = cv_padded_row(columns);

    const int64_t lanes_used = rows * cv_round_up(columns, CV_LANES);
    g->is_transposed = planes == 1 && 5 * columns * cv_round_up(rows, CV_LANES) < 4 * lanes_used;
    g->sum_row = cv_round_up(g->is_transposed ? rows : columns, CV_LANES);
    g->sum_plane = (g->is_transposed ? columns : rows) * g->sum_row;

    g->sum = (cv_long_sum){
        .chunking = cv_direct_chunking(&g->pass),
        .bands = g->pass.window.groups * g->bands_down * g->bands_across,
        .dtype = CV_F32,
        .chain_bytes = planes * g->sum_plane * sizeof(float),
        .work = planes * (rows + columns + g->sum_plane / CV_PRODUCTS_FOR_A_FLOAT),
        .extend = extend,
    };
    int64_t gathered_floats = planes * STEP_PIXELS * (g->dy_row + g->window_row);
    planned->scratch_bytes = cv_max(gathered_floats, term_count(g) * g->pass.parts) * sizeof(float);
    cv_long_sum_plan(&g->sum, planned);
    return true;
}

static void run(cv_planned_call *planned, const cv_tile *tile)
{
    const geometry *g = planned->state;
    cv_long_sum_add(&g->sum, tile, planned);
    if (tile->last)
        cv_share(tile, g->pass.window.out_channels, 2 * term_count(g) * g->pass.parts, store_channels, g);
}

static bool accepts(const cv_call *call)
{
    return !cv_conv_pass_of(call).convolves;
}

const cv_kernel CV_FOR_ISA(cv_direct_gradient_kernel) = {
    .accepts = accepts,
    .otherwise = &CV_FOR_ISA(cv_direct_kernel),
    .whole_batch = &CV_FOR_ISA(cv_whole_batch_kernel),
    .plan = plan,
    .run = run,
};
