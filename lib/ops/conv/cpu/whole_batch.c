/* The fast path of a linear layer whose weight does not fit in cache, on the rank's whole batch at once.
 *
 * Tile by tile, such a weight would come from memory again for each tile. Here threads share out blocks of the weight,
 * and take each block past the rows of all the rank's slices, so the weight is read once and its gradient is written
 * once. The sums are those of plain/direct.c all the same. */
#include "device/cpu/share.h"
#include "device/cpu/simd/multiply.h"
#include "device/slices.h"
#include "ops/conv/cpu/factors.h"
#include "ops/conv/cpu/kernels.h"
#include "ops/conv/cpu/weights.h"
#include "ops/conv/direct_pass.h"

enum {
    BAND_FLOATS = 48, /* a thread's item is so many columns of the weight, or rows of its gradient */
    BLOCK_FLOATS = CV_BLOCK_VECTORS * CV_LANES,
};

typedef struct {
    const cv_planned_call *planned;
    const cv_whole_batch *whole;
    cv_conv_pass pass;
    cv_product_form form;
    int64_t planes, width;
    int64_t batch_rows; /* of all the rank's slices, which are packed one after the other */
} product;

static product product_of(const cv_planned_call *planned, const cv_whole_batch *whole)
{
    product p = {.planned = planned, .whole = whole, .pass = cv_conv_pass_of(planned->call)};
    p.form = cv_direct_form(&p.pass);
    p.planes = cv_form_planes(p.form);
    p.width = cv_form_width(p.form);
    return p;
}

static int64_t rows_in_slice(const product *p, int64_t slice)
{
    return p->whole->rows[slice] * cv_volume(p->pass.window.out);
}

static int64_t rows_before_slice(const product *p, int64_t slice)
{
    int64_t rows = 0;
    for (int earlier = 0; earlier < slice; earlier++)
        rows += rows_in_slice(p, earlier);
    return rows;
}

static float *slice_data(const product *p, const cv_operand *operand, int64_t slice)
{
    return (float *)(operand->data + slice * p->whole->segment->slice_stride);
}

/* Some columns of one slice's rows of an operand, to a factor that goes by plane and then by row of the batch. */
typedef struct {
    const cv_operand *operand;
    int64_t channels; /* in a row */
    int64_t first, count;
    bool is_left;
    int64_t row_stride; /* of the factor, in floats */
} columns;

static void pack_columns(const product *p, columns c, int64_t slice, float *factor)
{
    const cv_row_packing packing = cv_packing_of(p->form, c.is_left);
    const float *from = slice_data(p, c.operand, slice) + c.first * p->pass.parts;
    float *to = factor + rows_before_slice(p, slice) * c.row_stride;

    for (int64_t rows = rows_in_slice(p, slice); rows > 0; rows--) {
        cv_pack_row(packing, from, c.count, to, p->batch_rows * c.row_stride);
        from += c.channels * p->pass.parts;
        to += c.row_stride;
    }
}

/* The forward pass and the input's gradient.
 *
 * First the threads pack the input, by chunk of its terms. Then each takes a band of the outputs, and packs their
 * weights in its own scratch, a chunk at a time. Weights that are fixed are packed once instead, after the input. */

static int64_t input_row(const product *p)
{
    return cv_padded_row(CV_DIRECT_CHUNK * p->width);
}

static float *packed_input(const product *p, int64_t first_term)
{
    return p->planned->packed + first_term / CV_DIRECT_CHUNK * p->planes * p->batch_rows * input_row(p);
}

static void pack_inputs(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const product *p = context;
    columns c = {&p->planned->call->in[0], p->pass.inputs, .is_left = true, .row_stride = input_row(p)};

    for (int64_t slice = begin; slice < end; slice++) {
        for (c.first = 0; c.first < c.channels; c.first += CV_DIRECT_CHUNK) {
            c.count = cv_min(CV_DIRECT_CHUNK, c.channels - c.first);
            pack_columns(p, c, slice, packed_input(p, c.first));
        }
    }
}

static cv_right_factor weight_factor(const product *p)
{
    static const int64_t one_tap[] = {0};
    const int64_t vector_stride = cv_padded_row(CV_DIRECT_CHUNK * p->width * CV_LANES);
    return (cv_right_factor){p->form, p->width * (BAND_FLOATS / CV_LANES) * vector_stride, vector_stride, one_tap};
}

/* `terms` has the chunk, and the band's first output. */
static void pack_weights(const product *p, cv_weight_block terms, int64_t outputs, float *to, void *scratch)
{
    const cv_right_factor factor = weight_factor(p);
    const float *weight = (const float *)p->planned->call->in[1].data;
    const int64_t most_inputs = CV_FOR_ISA(cv_block_inputs)(&p->pass);

    for (int64_t i = 0; i < terms.inputs; i += most_inputs) {
        for (int64_t o = 0; o < outputs; o += CV_LANES) {
            cv_weight_block block = {0, terms.first_output + o, terms.first_input + i,
                                     cv_min(most_inputs, terms.inputs - i)};
            float *place = to + (o / CV_LANES * factor.vector_stride + i * CV_LANES) * p->width;
            CV_FOR_ISA(cv_pack_block)(&p->pass, weight, block, &factor, place, scratch);
        }
    }
}

static int64_t packed_input_floats(const product *p)
{
    const int64_t most_rows = p->planned->slices * p->planned->tile_rows * cv_volume(p->pass.window.out);
    return cv_ceil_div(p->pass.inputs, CV_DIRECT_CHUNK) * p->planes * most_rows * input_row(p);
}

/* Where a chunk of fixed weights is among the packed floats. They go by band, and then by chunk. */
static int64_t place_of_fixed(const product *p, int64_t first_output, int64_t first_term)
{
    const int64_t chunks_in_a_band = cv_ceil_div(p->pass.inputs, CV_DIRECT_CHUNK);
    const int64_t chunk = first_output / BAND_FLOATS * chunks_in_a_band + first_term / CV_DIRECT_CHUNK;
    return packed_input_floats(p) + chunk * p->planes * weight_factor(p).plane_stride;
}

static void pack_fixed_weights(cv_planned_call *planned, int part, void *scratch)
{
    const product p = product_of(planned, NULL);
    if (!planned->packs_once || !p.pass.convolves)
        return;

    const int64_t step = (int64_t)planned->pack_parts * BAND_FLOATS;
    for (int64_t first = (int64_t)part * BAND_FLOATS; first < p.pass.outputs; first += step) {
        for (int64_t term = 0; term < p.pass.inputs; term += CV_DIRECT_CHUNK) {
            const cv_weight_block terms = {0, first, term, cv_min(CV_DIRECT_CHUNK, p.pass.inputs - term)};
            float *to = planned->packed + place_of_fixed(&p, first, term);
            pack_weights(&p, terms, cv_min(BAND_FLOATS, p.pass.outputs - first), to, scratch);
        }
    }
}

static void store_outputs(const product *p, const float *sums, int64_t first_output, int64_t outputs)
{
    const int64_t sum_row = BAND_FLOATS * p->width;
    for (int slice = 0; slice < p->planned->slices; slice++) {
        float *to = slice_data(p, &p->planned->call->out[0], slice) + first_output * p->pass.parts;
        for (int64_t rows = rows_in_slice(p, slice); rows > 0; rows--) {
            cv_unpack_outputs(p->form, sums, p->batch_rows * sum_row, outputs, NULL, to);
            sums += sum_row;
            to += p->pass.outputs * p->pass.parts;
        }
    }
}

/* The scratch has a chunk of the weights, the band's sums, and a block of the weight as it is read. */
static void multiply_bands(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const product *p = context;
    const cv_right_factor factor = weight_factor(p);
    const int64_t sum_row = BAND_FLOATS * p->width;
    float *weights = tile->scratch;
    float *sums = weights + p->planes * factor.plane_stride;
    float *block = sums + p->planes * p->batch_rows * sum_row;

    for (int64_t first = begin * BAND_FLOATS; first < end * BAND_FLOATS; first += BAND_FLOATS) {
        const int64_t outputs = cv_min(BAND_FLOATS, p->pass.outputs - first);
        for (int64_t term = 0; term < p->pass.inputs; term += CV_DIRECT_CHUNK) {
            const int64_t terms = cv_min(CV_DIRECT_CHUNK, p->pass.inputs - term);
            if (p->planned->packs_once)
                weights = p->planned->packed + place_of_fixed(p, first, term);
            else
                pack_weights(p, (cv_weight_block){0, first, term, terms}, outputs, weights, block);

            const cv_product chunk = {
                .rows = p->batch_rows,
                .columns = outputs * p->width,
                .walk = {terms * p->width, input_row(p), 1, factor.vector_stride, CV_LANES},
                .result_row = sum_row,
                .result_vector = CV_LANES,
                .mode = term == 0 ? CV_OVERWRITE : CV_ADD,
                .planes = p->planes,
                .left_plane = p->batch_rows * input_row(p),
                .right_plane = factor.plane_stride,
                .result_plane = p->batch_rows * sum_row,
            };
            CV_FOR_ISA(cv_multiply)(&chunk, packed_input(p, term), weights, sums);
        }
        store_outputs(p, sums, first, outputs);
    }
}

/* The weight's gradient.
 *
 * First the threads pack x, by block of the gradient's columns. Then each takes a band of the gradient's rows, and
 * packs those channels of dy in its own scratch. The sum over the batch follows the fixed tree over slices, one block
 * at a time, so no slice's own gradient is written to memory. */

static float *packed_x(const product *p, int64_t first_input)
{
    return p->planned->packed + first_input * p->width * p->planes * p->batch_rows;
}

static void pack_x(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const product *p = context;
    const int64_t block_inputs = BLOCK_FLOATS / p->width;
    columns c = {&p->planned->call->in[1], p->pass.inputs, .is_left = false, .row_stride = BLOCK_FLOATS};

    for (int64_t slice = begin; slice < end; slice++) {
        for (c.first = 0; c.first < c.channels; c.first += block_inputs) {
            c.count = cv_min(block_inputs, c.channels - c.first);
            pack_columns(p, c, slice, packed_x(p, c.first));
        }
    }
}

/* A block of the gradient, and the packed factors that it is summed from. */
typedef struct {
    const product *p;
    const float *dy, *x;
    const int64_t *slice_starts; /* the first batch row of each of the rank's slices, and then their number */
    int64_t first_output, outputs;
    int64_t first_input, inputs;
} gradient_block;

typedef struct {
    float at[CV_BLOCK_ROWS][2 * BLOCK_FLOATS];
} block_numbers;

/* In this function and the next two, slices are numbered through all the ranks. */
static void sum_slice(const gradient_block *b, int slice, block_numbers *sum)
{
    const product *p = b->p;
    const int own_slice = slice - p->whole->segment->first_slice;
    const int64_t first_row = b->slice_starts[own_slice];
    const int64_t rows = b->slice_starts[own_slice + 1] - first_row;

    float sums[CV_3M_PLANES][CV_BLOCK_ROWS][BLOCK_FLOATS];
    cv_product chunk = {
        .rows = b->outputs * p->width,
        .columns = b->inputs * p->width,
        .walk = {.left_row = 1, .left_term = BAND_FLOATS, .right_vector = CV_LANES, .right_term = BLOCK_FLOATS},
        .result_row = BLOCK_FLOATS,
        .result_vector = CV_LANES,
        .planes = p->planes,
        .left_plane = p->batch_rows * BAND_FLOATS,
        .right_plane = p->batch_rows * BLOCK_FLOATS,
        .result_plane = (int64_t)CV_BLOCK_ROWS * BLOCK_FLOATS,
    };

    /* An empty slice has one chunk of no terms, which writes zeros. */
    int64_t row = 0;
    do {
        const int64_t end = rows <= CV_DIRECT_CHUNK ? rows : cv_end_of_chunk(cv_direct_chunking(&p->pass), row, rows);
        chunk.walk.depth = end - row;
        CV_FOR_ISA(cv_multiply)
        (&chunk, b->dy + (first_row + row) * BAND_FLOATS, b->x + (first_row + row) * BLOCK_FLOATS, sums[0][0]);
        chunk.mode = CV_ADD;
        row = end;
    } while (row < rows);

    const int64_t whole_vectors = cv_round_up(b->inputs * p->width, CV_LANES) / p->width;
    for (int64_t o = 0; o < b->outputs; o++)
        cv_unpack_gradient(p->form, sums[0][o * p->width], BLOCK_FLOATS, chunk.result_plane, whole_vectors, sum->at[o]);
}

static void sum_subtree(const gradient_block *b, int begin, int end, block_numbers *sum)
{
    if (end - begin == 1) {
        sum_slice(b, begin, sum);
        return;
    }

    int middle = cv_tree_middle(begin, end);
    block_numbers second_half;
    sum_subtree(b, begin, middle, sum);
    sum_subtree(b, middle, end, &second_half);

    const int64_t floats = b->inputs * b->p->pass.parts;
    for (int64_t o = 0; o < b->outputs; o++)
        for (int64_t j = 0; j < floats; j += CV_LANES)
            cv_store(sum->at[o] + j, cv_load(sum->at[o] + j) + cv_load(second_half.at[o] + j));
}

/* Finds the largest subtrees that the rank has whole, and writes the sum of each in the place of its first slice. */
static void write_subtrees(const gradient_block *b, int begin, int end)
{
    const product *p = b->p;
    const int own_begin = p->whole->segment->first_slice;
    const int own_end = own_begin + p->planned->slices;

    bool has_all = begin >= own_begin && end <= own_end;
    bool has_some = begin < own_end && end > own_begin;
    if (has_all) {
        block_numbers sum;
        sum_subtree(b, begin, end, &sum);

        float *gradient = slice_data(p, &p->planned->call->out[0], begin - own_begin);
        for (int64_t o = 0; o < b->outputs; o++) {
            float *to = gradient + cv_conv_taps_at(&p->pass, 0, b->first_input, b->first_output + o) * p->pass.parts;
            cv_unpack_outputs(CV_REAL_PRODUCT, sum.at[o], 0, b->inputs * p->pass.parts, NULL, to);
        }
    } else if (has_some) {
        int middle = cv_tree_middle(begin, end);
        write_subtrees(b, begin, middle);
        write_subtrees(b, middle, end);
    }
}

/* The scratch has the band's channels of dy, and then the slices' starts. */
static void sum_bands(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const product *p = context;
    const int64_t band_outputs = BAND_FLOATS / p->width;
    float *dy = tile->scratch;
    int64_t *slice_starts = (int64_t *)(dy + p->planes * p->batch_rows * BAND_FLOATS);
    for (int slice = 0; slice <= p->planned->slices; slice++)
        slice_starts[slice] = rows_before_slice(p, slice);

    columns c = {&p->planned->call->in[0], p->pass.outputs, .is_left = true, .row_stride = BAND_FLOATS};
    for (c.first = begin * band_outputs; c.first < end * band_outputs; c.first += band_outputs) {
        c.count = cv_min(band_outputs, c.channels - c.first);
        for (int slice = 0; slice < p->planned->slices; slice++)
            pack_columns(p, c, slice, dy);

        gradient_block b = {.p = p, .slice_starts = slice_starts};
        for (b.first_input = 0; b.first_input < p->pass.inputs; b.first_input += b.inputs) {
            b.inputs = cv_min(BLOCK_FLOATS / p->width, p->pass.inputs - b.first_input);
            b.x = packed_x(p, b.first_input);

            for (int64_t o = 0; o < c.count; o += b.outputs) {
                b.first_output = c.first + o;
                b.outputs = cv_min(CV_BLOCK_ROWS / p->width, c.count - o);
                b.dy = dy + o * p->width;
                write_subtrees(&b, 0, p->whole->segment->all_slices);
            }
        }
    }
}

/* The kernel */

static bool plan(cv_planned_call *planned, cv_error *err)
{
    const product p = product_of(planned, NULL);
    const int64_t plane_rows = p.planes * planned->slices * planned->tile_rows * cv_volume(p.pass.window.out);

    if (p.pass.convolves) {
        int64_t band_floats = p.planes * weight_factor(&p).plane_stride + plane_rows * BAND_FLOATS * p.width;
        planned->scratch_bytes = band_floats * sizeof(float) + CV_FOR_ISA(cv_block_bytes)(&p.pass);
        planned->packed_bytes = packed_input_floats(&p) * sizeof(float);
        if (planned->packs_once) {
            planned->packed_bytes = place_of_fixed(&p, cv_round_up(p.pass.outputs, BAND_FLOATS), 0) * sizeof(float);
            planned->pack_parts = cv_pack_parts_for(planned);
        }
    } else {
        planned->scratch_bytes = plane_rows * BAND_FLOATS * sizeof(float) + (planned->slices + 1) * sizeof(int64_t);
        planned->packed_bytes = plane_rows * cv_round_up(p.pass.inputs * p.width, BLOCK_FLOATS) * sizeof(float);
    }
    return true;
}

static void run(cv_planned_call *planned, const cv_whole_batch *whole, const cv_tile *tile)
{
    product p = product_of(planned, whole);
    p.batch_rows = rows_before_slice(&p, planned->slices);

    const int64_t input_floats = p.pass.inputs * p.pass.parts;
    const int64_t slice_work = p.batch_rows * input_floats / planned->slices;
    const int64_t band_work = BAND_FLOATS * input_floats * (1 + p.batch_rows / CV_PRODUCTS_FOR_A_FLOAT);
    if (!p.pass.convolves) {
        cv_share(tile, planned->slices, slice_work, pack_x, &p);
        cv_share(tile, cv_ceil_div(p.pass.outputs * p.width, BAND_FLOATS), band_work, sum_bands, &p);
    } else if (p.batch_rows > 0) {
        cv_share(tile, planned->slices, slice_work, pack_inputs, &p);
        cv_share(tile, cv_ceil_div(p.pass.outputs, BAND_FLOATS), band_work, multiply_bands, &p);
    }
}

const cv_kernel CV_FOR_ISA(cv_whole_batch_kernel) = {.plan = plan, .pack = pack_fixed_weights, .run_whole_batch = run};
