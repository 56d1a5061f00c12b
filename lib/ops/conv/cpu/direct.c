/* The fast path of a direct convolution: a matrix product of the outputs' windows with the weight.
 *
 * The weight is packed before the run. An item of work is a band of one phase's outputs, by a band of one group's
 * channels. Its windows are gathered a chunk of terms at a time, so they stay in cache. Where the input or the
 * output is already the matrix that the product needs, it is used where it lies. */
#include "base/memory.h"
#include "device/cpu/share.h"
#include "device/cpu/simd/multiply.h"
#include "ops/conv/cpu/kernels.h"
#include "ops/conv/cpu/weights.h"
#include "ops/conv/cpu/windows.h"

enum { BAND_PIXELS = 96, BAND_FLOATS = 256 };

/* Sizes are in floats. */
typedef struct {
    cv_conv_pass pass;
    cv_right_factor weight; /* of one group; the phases' terms follow each other */
    int64_t phases;
    cv_conv_phase first_phase; /* which has the most outputs */
    bool reads_in_place, writes_in_place;
    int64_t band_channels, channel_bands;
    int64_t window_row, sum_row; /* in the scratch */
    int64_t *phase_terms;        /* where each begins */
    int64_t tables[];
} geometry;

static int64_t group_floats(const geometry *g)
{
    return cv_form_planes(g->weight.form) * g->weight.plane_stride;
}

static void number_terms(geometry *g)
{
    int64_t *first_terms = g->tables;
    g->phase_terms = first_terms + g->pass.taps;
    g->weight.first_terms = first_terms;

    /* In an image that is smaller than the stride, some taps reach no phase. */
    for (int64_t tap = 0; tap < g->pass.taps; tap++)
        first_terms[tap] = -1;

    int64_t term = 0;
    for (int64_t index = 0; index < g->phases; index++) {
        const cv_conv_phase phase = cv_conv_phase_at(&g->pass, index);
        g->phase_terms[index] = term;
        for (int64_t tap = 0; tap < phase.taps; tap++) {
            first_terms[cv_phase_tap_in_weight(&g->pass, &phase, tap)] = term;
            term += g->pass.inputs;
        }
    }
}

static bool plan(cv_planned_call *planned, cv_error *err)
{
    const cv_conv_pass pass = cv_conv_pass_of(planned->call);
    const int64_t phases = cv_conv_phase_count(&pass);
    geometry *g = cv_alloc(1, sizeof *g + (pass.taps + phases) * sizeof(int64_t), err);
    if (!g)
        return false;
    planned->state = g;

    const cv_product_form form = cv_direct_form(&pass);
    const int64_t width = cv_form_width(form);
    const int64_t terms = pass.taps * pass.inputs;
    g->pass = pass;
    g->phases = phases;
    g->first_phase = cv_conv_phase_at(&pass, 0);
    g->weight.form = form;
    g->weight.vector_stride = cv_padded_row(terms * width * CV_LANES);
    g->weight.plane_stride = cv_ceil_div(pass.outputs * width, CV_LANES) * g->weight.vector_stride;
    number_terms(g);

    const bool has_one_plane = cv_form_planes(form) == 1;
    g->reads_in_place = has_one_plane && cv_conv_is_pointwise(&pass);
    g->writes_in_place = has_one_plane && phases == 1 && pass.outputs * width % CV_LANES == 0;

    g->band_channels = cv_round_up(cv_even_piece(pass.outputs, BAND_FLOATS / width), CV_LANES);
    g->channel_bands = cv_ceil_div(pass.outputs, g->band_channels);
    g->window_row = cv_padded_row(cv_min(terms, CV_DIRECT_CHUNK) * width);
    g->sum_row = cv_round_up(cv_min(pass.outputs, g->band_channels) * width, CV_LANES);

    const size_t band_bytes = cv_form_planes(form) * BAND_PIXELS * (g->window_row + g->sum_row) * sizeof(float);
    planned->scratch_bytes = cv_max(band_bytes, CV_FOR_ISA(cv_block_bytes)(&pass));
    planned->packed_bytes = pass.window.groups * group_floats(g) * sizeof(float);
    planned->pack_parts = cv_pack_parts_for(planned);
    return true;
}

/* Where a group's weight has the column of this channel. */
static float *weight_at(const cv_planned_call *planned, int64_t group, int64_t channel, int64_t term)
{
    const geometry *g = planned->state;
    const int64_t width = cv_form_width(g->weight.form);
    const int64_t vector = channel * width / CV_LANES;
    return planned->packed + group * group_floats(g) + vector * g->weight.vector_stride + term * width * CV_LANES;
}

static void pack(cv_planned_call *planned, int part, void *scratch)
{
    const geometry *g = planned->state;
    const float *weight = (const float *)planned->call->in[1].data;
    const int64_t blocks = CV_FOR_ISA(cv_block_count)(&g->pass);

    for (int64_t i = part * blocks / planned->pack_parts; i < (part + 1) * blocks / planned->pack_parts; i++) {
        const cv_weight_block block = CV_FOR_ISA(cv_block_at)(&g->pass, i);
        float *to = weight_at(planned, block.group, block.first_output, block.first_input);
        CV_FOR_ISA(cv_pack_block)(&g->pass, weight, block, &g->weight, to, scratch);
    }
}

/* One item */

typedef struct {
    cv_conv_phase phase;
    int64_t group, first_term;
    int64_t first_channel, channels; /* within the group */
    int64_t first_pixel, pixels;
    cv_stretches outputs;
} band;

static int64_t pixel_floats(const geometry *g, int64_t group_channels)
{
    return g->pass.window.groups * group_channels * g->pass.parts;
}

/* Where the band's channels begin in a pixel of the output, and in the bias. */
static int64_t first_float(const geometry *g, const band *b)
{
    return (b->group * g->pass.outputs + b->first_channel) * g->pass.parts;
}

static const float *bias_of(const geometry *g, const cv_tile *tile, const band *b)
{
    return tile->in[2] ? (const float *)tile->in[2] + first_float(g, b) : NULL;
}

/* The left factor, for a chunk of the band's terms. */
static const float *windows_of(const geometry *g, const cv_tile *tile, const band *b, int64_t first_term, int64_t terms)
{
    const cv_product_form form = g->weight.form;
    const int64_t first_channel = b->group * g->pass.inputs;
    if (g->reads_in_place)
        return (const float *)tile->in[0] + b->first_pixel * pixel_floats(g, g->pass.inputs) +
               (first_channel + first_term) * g->pass.parts;

    const cv_gathering how = {
        .phase = &b->phase,
        .channels = g->pass.window.groups * g->pass.inputs,
        .first_channel = first_channel,
        .group_channels = g->pass.inputs,
        .first_term = first_term,
        .terms = terms,
        .packing = cv_packing_of(form, true),
        .row_stride = g->window_row,
        .plane_stride = BAND_PIXELS * g->window_row,
    };
    float *windows = (float *)tile->scratch + cv_form_planes(form) * BAND_PIXELS * g->sum_row;
    CV_FOR_ISA(cv_gather_windows)(&how, &b->outputs, tile->in[0], windows);
    return windows;
}

static void sum_band(const cv_planned_call *planned, const cv_tile *tile, const band *b)
{
    const geometry *g = planned->state;
    const cv_product_form form = g->weight.form;
    const int64_t terms = b->phase.taps * g->pass.inputs;

    cv_product product = {
        .rows = b->pixels,
        .columns = b->channels * cv_form_width(form),
        .walk = {.left_term = 1, .right_vector = g->weight.vector_stride, .right_term = CV_LANES},
        .result_row = g->writes_in_place ? pixel_floats(g, g->pass.outputs) : g->sum_row,
        .result_vector = CV_LANES,
        .planes = cv_form_planes(form),
        .left_plane = BAND_PIXELS * g->window_row,
        .right_plane = g->weight.plane_stride,
        .result_plane = BAND_PIXELS * g->sum_row,
        .prefetch = tile->prefetch,
    };
    product.walk.left_row = g->reads_in_place ? pixel_floats(g, g->pass.inputs) : g->window_row;
    float *sums = tile->scratch;
    if (g->writes_in_place)
        sums = (float *)tile->out[0] + b->first_pixel * product.result_row + first_float(g, b);

    /* A phase with no taps has one chunk of no terms, which gives zeros. */
    for (int64_t first = 0; first == 0 || first < terms; first += CV_DIRECT_CHUNK) {
        const int64_t count = cv_min(CV_DIRECT_CHUNK, terms - first);
        const float *windows = windows_of(g, tile, b, first, count);
        const float *weight = weight_at(planned, b->group, b->first_channel, b->first_term + first);

        product.walk.depth = count * cv_form_width(form);
        product.mode = first == 0 ? CV_OVERWRITE : CV_ADD;
        product.bias = g->writes_in_place && first + count == terms ? bias_of(g, tile, b) : NULL;
        CV_FOR_ISA(cv_multiply)(&product, windows, weight, sums);
    }
}

static void store_band(const geometry *g, const cv_tile *tile, const band *b, const float *sums)
{
    const cv_product_form form = g->weight.form;
    const int64_t sum_row = g->sum_row;
    const int64_t channels = b->channels;
    const int64_t pixel = pixel_floats(g, g->pass.outputs);
    const int64_t step = b->phase.axis[2].out_step * pixel;
    const float *bias = bias_of(g, tile, b);

    for (const cv_stretch *s = b->outputs.at; s < b->outputs.at + b->outputs.count; s++) {
        float *to = (float *)tile->out[0] + cv_stretch_output_pixel(&b->phase, s) * pixel + first_float(g, b);
        for (int64_t left = s->count; left > 0; left--) {
            cv_unpack_outputs(form, sums, BAND_PIXELS * sum_row, channels, bias, to);
            sums += sum_row;
            to += step;
        }
    }
}

/* How a tile is cut into items. No cut runs along a sum, so none bears on a bit. */
typedef struct {
    const cv_planned_call *planned;
    int64_t band_pixels, pixel_bands;
    int64_t band_channels, channel_bands;
} banding;

static int64_t item_count(const geometry *g, const banding *cut)
{
    return g->pass.window.groups * g->phases * cut->channel_bands * cut->pixel_bands;
}

/* A small image has too few of the usual bands to keep its threads equally busy. The longer side of the product is then
 * cut finer, since each thread reads all of the factor that belongs to the other. */
static banding cut_into_bands(const cv_planned_call *planned, const cv_tile *tile)
{
    enum { ENOUGH_ITEMS_FOR_A_THREAD = 4 };
    const geometry *g = planned->state;
    const int64_t pixels = tile->rows * g->first_phase.outputs;
    const int64_t threads = cv_sharing_threads(tile);

    banding cut = {planned, BAND_PIXELS, cv_ceil_div(pixels, BAND_PIXELS), g->band_channels, g->channel_bands};
    if (threads == 1 || item_count(g, &cut) >= ENOUGH_ITEMS_FOR_A_THREAD * threads)
        return cut;

    if (pixels >= g->pass.outputs) {
        cut.band_pixels = cv_round_up(cv_ceil_div(pixels, cv_round_up(cut.pixel_bands, threads)), CV_BLOCK_ROWS);
        cut.pixel_bands = cv_ceil_div(pixels, cut.band_pixels);
    } else {
        int64_t narrower = cv_round_up(cv_ceil_div(g->pass.outputs, cv_round_up(cut.channel_bands, threads)), CV_LANES);
        cut.band_channels = cv_min(cut.band_channels, narrower);
        cut.channel_bands = cv_ceil_div(g->pass.outputs, cut.band_channels);
    }
    return cut;
}

/* Items go by group, phase, band of channels and band of pixels, so that neighbours use the same weights. */
static void convolve_bands(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const banding *cut = context;
    const cv_planned_call *planned = cut->planned;
    const geometry *g = planned->state;
    const int64_t bands = cut->pixel_bands;

    band b;
    for (int64_t item = begin; item < end; item++) {
        if (item == begin || item % bands == 0) {
            const int64_t part = item / bands / cut->channel_bands;
            b.group = part / g->phases;
            b.phase = g->phases == 1 ? g->first_phase : cv_conv_phase_at(&g->pass, part % g->phases);
            b.first_term = g->phase_terms[part % g->phases];
            b.first_channel = item / bands % cut->channel_bands * cut->band_channels;
            b.channels = cv_min(cut->band_channels, g->pass.outputs - b.first_channel);
        }

        b.first_pixel = item % bands * cut->band_pixels;
        b.pixels = cv_min(cut->band_pixels, tile->rows * b.phase.outputs - b.first_pixel);
        if (b.pixels <= 0)
            continue;

        CV_FOR_ISA(cv_find_stretches)(&b.phase, b.first_pixel, b.pixels, &b.outputs);
        sum_band(planned, tile, &b);
        if (!g->writes_in_place)
            store_band(g, tile, &b, tile->scratch);
    }
}

static void run(cv_planned_call *planned, const cv_tile *tile)
{
    const geometry *g = planned->state;
    const banding cut = cut_into_bands(planned, tile);

    const int64_t term_floats = g->pass.taps * g->pass.inputs * g->pass.parts / g->phases;
    const int64_t for_a_pixel = g->sum_row + term_floats * (1 + g->sum_row / CV_PRODUCTS_FOR_A_FLOAT);
    const int64_t pixels = cv_min(cut.band_pixels, tile->rows * g->first_phase.outputs);
    cv_share(tile, item_count(g, &cut), pixels * for_a_pixel, convolve_bands, &cut);
}

/* The two gradients are fused only in Winograd's algorithm. */
static bool accepts(const cv_call *call)
{
    return !cv_conv_pass_of(call).gives_weight_gradient;
}

const cv_kernel CV_FOR_ISA(cv_direct_kernel) = {
    .accepts = accepts,
    .whole_batch = &CV_FOR_ISA(cv_whole_batch_kernel),
    .plan = plan,
    .pack = pack,
    .run = run,
};
