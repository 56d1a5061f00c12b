/* The fast path of a direct convolution whose groups are single channels, or so small that a vector holds several.
 *
 * The lanes of a vector are the floats of a pixel. A term spreads one float of each group over that group's lanes, and
 * multiplies it by a vector of the weight. So a complex (a, b) times (c, d) is (a, a)(c, d) + (b, b)(-d, c), which are
 * the definition's four products. For a few pixels, a table has the input under each tap, and serves all their vectors.
 */
#include "base/memory.h"
#include "device/cpu/long_sum.h"
#include "device/cpu/share.h"
#include "ops/conv/cpu/kernels.h"
#include "ops/conv/cpu/windows.h"

#include <string.h>

enum {
    BLOCK_PIXELS = 8, /* of the output, whose sums are in registers together */
    BLOCK_SUMS = 10,  /* likewise of the weight's gradient */
    TABLE_PIXELS = 32,
};

/* Sizes are in floats. Weights, and the sums of their gradient, go by vector of channels, tap, and float of a group. */
typedef struct {
    cv_conv_pass pass;
    int64_t group_floats, pixel_floats, vectors;
    int64_t vector_stride;
    cv_long_sum sum;
    float zeros[]; /* a pixel of the padding */
} geometry;

typedef const float *table_row[TABLE_PIXELS];

/* The table has a row for each tap, and is filled up to whole blocks. */
static void fill_table(const geometry *g, const cv_conv_phase *phase, const cv_stretches *outputs, const float *image,
                       table_row *table)
{
    const cv_phase_axis deep = phase->axis[0];
    const cv_phase_axis down = phase->axis[1];
    const cv_phase_axis across = phase->axis[2];
    const int64_t pixel_floats = g->pixel_floats;

    int64_t column = 0;
    for (const cv_stretch *s = outputs->at; s < outputs->at + outputs->count; s++) {
        table_row *row = table;
        for (int64_t line = 0; line < deep.taps * down.taps; line++) {
            const int64_t z = cv_input_along(&deep, s->at[0], line / down.taps);
            const int64_t y = cv_input_along(&down, s->at[1], line % down.taps);
            const bool is_inside = z >= 0 && z < deep.in_size && y >= 0 && y < down.in_size;
            const int64_t width = is_inside ? across.in_size : 0;
            const int64_t first_pixel = ((s->sample * deep.in_size + z) * down.in_size + y) * across.in_size;

            for (int64_t tap = 0; tap < across.taps; tap++, row++) {
                int64_t x = cv_input_along(&across, s->at[2], tap);
                for (int64_t i = 0; i < s->count; i++, x += across.in_step)
                    (*row)[column + i] = x >= 0 && x < width ? image + (first_pixel + x) * pixel_floats : g->zeros;
            }
        }
        column += s->count;
    }

    for (; column % BLOCK_PIXELS != 0; column++)
        for (int64_t tap = 0; tap < phase->taps; tap++)
            table[tap][column] = g->zeros;
}

/* Calls `function(size, ...)` with a group's floats as a constant. */
#define WITH_GROUP_FLOATS(size, function, ...) \
    if ((size) == 1)                           \
        function(1, __VA_ARGS__);              \
    else if ((size) == 2 || CV_LANES == 4)     \
        function(2, __VA_ARGS__);              \
    else if ((size) == 4 || CV_LANES == 8)     \
        function(4, __VA_ARGS__);              \
    else                                       \
        function(8, __VA_ARGS__);

/* Where a tap has the vector for one float of a group, and in that the lane of another. `first` begins the group. */
static int64_t place_of(const geometry *g, int64_t first, int64_t tap, int64_t spread, int64_t lane)
{
    return first / CV_LANES * g->vector_stride + (tap * g->group_floats + spread) * CV_LANES + first % CV_LANES + lane;
}

/* The output. `size` is a group's floats. It must be a constant where these are inlined, as `floats` must for a whole
 * vector. */

static void pack(cv_planned_call *planned, int part, void *scratch)
{
    const geometry *g = planned->state;
    const cv_conv_pass *pass = &g->pass;
    const int64_t parts = pass->parts;
    memset(planned->packed, 0, planned->packed_bytes);

    for (int64_t pair = 0; pair < pass->window.groups * pass->outputs * pass->inputs; pair++) {
        const int64_t group = pair / pass->inputs / pass->outputs;
        const int64_t output = pair / pass->inputs % pass->outputs;
        const int64_t input = pair % pass->inputs;
        const float *weight =
            (const float *)planned->call->in[1].data + cv_conv_taps_at(pass, group, input, output) * parts;

        for (int64_t tap = 0; tap < pass->taps; tap++) {
            float *to = planned->packed + place_of(g, group * g->group_floats, tap, input * parts, output * parts);
            to[0] = weight[tap * parts];
            if (parts == 2) {
                to[1] = pass->is_adjoint ? -weight[2 * tap + 1] : weight[2 * tap + 1];
                to[CV_LANES] = -to[1];
                to[CV_LANES + 1] = to[0];
            }
        }
    }
}

/* Up to a table's outputs of one phase. */
typedef struct {
    int64_t taps, taps_in_a_chunk, pixels;
    table_row *inputs;
    const int64_t *weight_offsets; /* by tap */
    float *outputs[TABLE_PIXELS];  /* NULL after the last */
    const float *bias;
} batch;

CV_INLINE void convolve_vector(int size, const batch *b, int64_t first, const float *weight, int64_t at, int64_t floats)
{
    cv_vec totals[BLOCK_PIXELS] = {0};
    for (int64_t begin = 0; begin < b->taps; begin += b->taps_in_a_chunk) {
        cv_vec sums[BLOCK_PIXELS] = {0};
        for (int64_t tap = begin; tap < cv_min(b->taps, begin + b->taps_in_a_chunk); tap++) {
            const float *w = weight + b->weight_offsets[tap];
            CV_UNROLL
            for (int i = 0; i < BLOCK_PIXELS; i++) {
                cv_vec x = cv_load_up_to(b->inputs[tap][first + i] + at, floats);
                CV_UNROLL
                for (int64_t j = 0; j < size; j++)
                    sums[i] = cv_fma(cv_spread_in_groups(x, size, (int)j), cv_load(w + j * CV_LANES), sums[i]);
            }
        }

        CV_UNROLL
        for (int i = 0; i < BLOCK_PIXELS; i++) {
            if (begin > 0)
                sums[i] += totals[i];
            totals[i] = sums[i];
        }
    }

    CV_UNROLL
    for (int i = 0; i < BLOCK_PIXELS; i++) {
        if (b->bias)
            totals[i] += cv_load_up_to(b->bias + at, floats);
        if (b->outputs[first + i])
            cv_store_up_to(b->outputs[first + i] + at, totals[i], floats);
    }
}

CV_INLINE void convolve_batch(int size, const geometry *g, const batch *b, const float *weight)
{
    for (int64_t at = 0; at < g->pixel_floats; at += CV_LANES) {
        for (int64_t first = 0; first < b->pixels; first += BLOCK_PIXELS) {
            if (at + CV_LANES <= g->pixel_floats)
                convolve_vector(size, b, first, weight, at, CV_LANES);
            else
                convolve_vector(size, b, first, weight, at, g->pixel_floats - at);
        }
        weight += g->vector_stride;
    }
}

static void find_outputs(const geometry *g, const cv_conv_phase *phase, const cv_stretches *stretches, float *image,
                         float **outputs)
{
    for (const cv_stretch *s = stretches->at; s < stretches->at + stretches->count; s++)
        for (int64_t i = 0; i < s->count; i++)
            *outputs++ = image + (cv_stretch_output_pixel(phase, s) + i * phase->axis[2].out_step) * g->pixel_floats;
}

/* The first phase has the most outputs. */
static int64_t batches_in_a_phase(const geometry *g, const cv_tile *tile)
{
    return cv_ceil_div(tile->rows * cv_conv_phase_at(&g->pass, 0).outputs, TABLE_PIXELS);
}

static void convolve_batches(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const cv_planned_call *planned = context;
    const geometry *g = planned->state;
    const int64_t batches = batches_in_a_phase(g, tile);
    table_row *table = tile->scratch;
    int64_t *weight_offsets = (int64_t *)(table + g->pass.taps);

    cv_conv_phase phase = {0};
    for (int64_t item = begin; item < end; item++) {
        if (item == begin || item % batches == 0) {
            phase = cv_conv_phase_at(&g->pass, item / batches);
            for (int64_t tap = 0; tap < phase.taps; tap++)
                weight_offsets[tap] = cv_phase_tap_in_weight(&g->pass, &phase, tap) * g->group_floats * CV_LANES;
        }

        const int64_t first = item % batches * TABLE_PIXELS;
        batch b = {.taps = phase.taps, .inputs = table, .weight_offsets = weight_offsets, .bias = tile->in[2]};
        b.taps_in_a_chunk = CV_DIRECT_CHUNK / g->pass.inputs;
        b.pixels = cv_min(TABLE_PIXELS, tile->rows * phase.outputs - first);

        cv_stretches stretches;
        CV_FOR_ISA(cv_find_stretches)(&phase, first, b.pixels, &stretches);
        fill_table(g, &phase, &stretches, tile->in[0], table);
        find_outputs(g, &phase, &stretches, tile->out[0], b.outputs);

        WITH_GROUP_FLOATS(g->group_floats, convolve_batch, g, &b, planned->packed)
    }
}

/* The weight's gradient. Here it is dy that is spread. For dy = (a, b) and x = (c, d), two vectors of sums have (ac,
 * ad) and (bc, bd). */

CV_INLINE void sum_block(int taps, int size, table_row *x, const float *dy, int64_t pixel_floats, int64_t pixels,
                         int64_t at, int64_t floats, float *chain)
{
    cv_vec sums[BLOCK_SUMS];
    CV_UNROLL
    for (int64_t i = 0; i < (int64_t)taps * size; i++)
        sums[i] = cv_load(chain + i * CV_LANES);

    for (int64_t pixel = 0; pixel < pixels; pixel++) {
        cv_vec gradient = cv_load_up_to(dy + pixel * pixel_floats + at, floats);
        CV_UNROLL
        for (int tap = 0; tap < taps; tap++) {
            cv_vec input = cv_load_up_to(x[tap][pixel] + at, floats);
            CV_UNROLL
            for (int j = 0; j < size; j++)
                sums[tap * size + j] = cv_fma(cv_spread_in_groups(gradient, size, j), input, sums[tap * size + j]);
        }
    }

    CV_UNROLL
    for (int64_t i = 0; i < (int64_t)taps * size; i++)
        cv_store(chain + i * CV_LANES, sums[i]);
}

CV_INLINE void sum_vector(int size, const geometry *g, table_row *x, const float *dy, int64_t pixels, int64_t at,
                          int64_t floats, float *chain)
{
    const int most_taps = BLOCK_SUMS / (size == 1 ? 2 : size);
    int64_t tap = 0;
    for (; tap + most_taps <= g->pass.taps; tap += most_taps)
        sum_block(most_taps, size, x + tap, dy, g->pixel_floats, pixels, at, floats, chain + tap * size * CV_LANES);
    for (; most_taps > 2 && tap + 2 <= g->pass.taps; tap += 2)
        sum_block(2, size, x + tap, dy, g->pixel_floats, pixels, at, floats, chain + tap * size * CV_LANES);
    if (tap < g->pass.taps)
        sum_block(1, size, x + tap, dy, g->pixel_floats, pixels, at, floats, chain + tap * size * CV_LANES);
}

CV_INLINE void sum_batch(int size, const geometry *g, table_row *x, const float *dy, int64_t pixels, float *chain)
{
    for (int64_t at = 0; at < g->pixel_floats; at += CV_LANES) {
        if (at + CV_LANES <= g->pixel_floats)
            sum_vector(size, g, x, dy, pixels, at, CV_LANES, chain);
        else
            sum_vector(size, g, x, dy, pixels, at, g->pixel_floats - at, chain);
        chain += g->vector_stride;
    }
}

static void extend(const void *context, const cv_tile *tile, const cv_terms *terms)
{
    const geometry *g = context;
    const cv_conv_phase phase = cv_conv_phase_at(&g->pass, 0);
    if (terms->is_fresh)
        memset(terms->chain, 0, g->sum.chain_bytes);

    for (int64_t first = terms->begin; first < terms->end; first += TABLE_PIXELS) {
        const int64_t pixels = cv_min(TABLE_PIXELS, terms->end - first);
        const float *dy = (const float *)tile->in[1] + first * g->pixel_floats;

        cv_stretches stretches;
        CV_FOR_ISA(cv_find_stretches)(&phase, first, pixels, &stretches);
        fill_table(g, &phase, &stretches, tile->in[0], tile->scratch);

        WITH_GROUP_FLOATS(g->group_floats, sum_batch, g, tile->scratch, dy, pixels, terms->chain)
    }
}

static void store_gradient(const geometry *g, const float *total, float *gradient)
{
    const cv_conv_pass *pass = &g->pass;
    const int64_t parts = pass->parts;

    for (int64_t pair = 0; pair < pass->window.groups * pass->outputs * pass->inputs; pair++) {
        const int64_t first = pair / pass->inputs / pass->outputs * g->group_floats;
        const int64_t output = pair / pass->inputs % pass->outputs;
        for (int64_t tap = 0; tap < pass->taps; tap++) {
            const float *sums = total + place_of(g, first, tap, output * parts, pair % pass->inputs * parts);
            gradient[0] = parts == 2 ? sums[0] + sums[CV_LANES + 1] : sums[0];
            if (parts == 2)
                gradient[1] = sums[CV_LANES] - sums[1];
            gradient += parts;
        }
    }
}

/* The kernel */

static int64_t work_of_a_pixel(const geometry *g)
{
    return g->vectors * CV_LANES * (2 + g->pass.taps * g->group_floats / CV_PRODUCTS_FOR_A_FLOAT);
}

static bool plan(cv_planned_call *planned, cv_error *err)
{
    const cv_conv_pass pass = cv_conv_pass_of(planned->call);
    const int64_t pixel_floats = pass.window.in_channels * pass.parts;
    geometry *g = cv_alloc(1, sizeof *g + pixel_floats * sizeof(float), err);
    if (!g)
        return false;
    planned->state = g;

    g->pass = pass;
    g->group_floats = pass.inputs * pass.parts;
    g->pixel_floats = pixel_floats;
    g->vectors = cv_ceil_div(pixel_floats, CV_LANES);
    g->vector_stride = pass.taps * g->group_floats * CV_LANES;
    const size_t weight_bytes = g->vectors * g->vector_stride * sizeof(float);
    planned->scratch_bytes = pass.taps * (sizeof(table_row) + sizeof(int64_t));
    if (pass.convolves) {
        planned->packed_bytes = weight_bytes;
        return true;
    }

    g->sum = (cv_long_sum){
        .chunking = cv_direct_chunking(&pass),
        .bands = 1,
        .dtype = CV_F32,
        .chain_bytes = weight_bytes,
        .work = work_of_a_pixel(g),
        .extend = extend,
    };
    cv_long_sum_plan(&g->sum, planned);
    return true;
}

static void run(cv_planned_call *planned, const cv_tile *tile)
{
    const geometry *g = planned->state;
    if (g->pass.convolves) {
        int64_t items = cv_conv_phase_count(&g->pass) * batches_in_a_phase(g, tile);
        cv_share(tile, items, TABLE_PIXELS * work_of_a_pixel(g), convolve_batches, planned);
        return;
    }

    cv_long_sum_add(&g->sum, tile, g);
    if (tile->last)
        store_gradient(g, cv_long_sum_total(&g->sum, tile, 0), tile->out[0]);
}

static bool accepts(const cv_call *call)
{
    const cv_conv_pass pass = cv_conv_pass_of(call);
    bool is_fused = pass.convolves && pass.gives_weight_gradient;
    bool vectors_hold_groups = pass.inputs == pass.outputs && CV_LANES / 2 % (pass.inputs * pass.parts) == 0;
    return pass.window.groups > 1 && vectors_hold_groups && !is_fused;
}

const cv_kernel CV_FOR_ISA(cv_depthwise_kernel) = {
    .accepts = accepts,
    .otherwise = &CV_FOR_ISA(cv_direct_gradient_kernel),
    .plan = plan,
    .pack = pack,
    .run = run,
};
