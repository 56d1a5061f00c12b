/* Complex 3 x 3 convolutions of stride 1 and their gradients, by Winograd's F(4 x 4, 3 x 3). At each of its 36
 * points a complex matrix product is done as three real ones:
 *
 *     (a + ib)(c + id) = (k - b(c + d)) + i(k + a(d - c)),  k = (a + b)c
 *
 * So the left factor is kept as the planes a + b, b, a, and the right one as c, -(c + d), d - c. A patch of 4 x 4
 * outputs then costs 108 multiplications for each pair of channels, where the direct way costs 576.
 *
 *   forward           y  = A^T [(B^T x) (G w)]
 *   input gradient    the same on dy, with the weight flipped, transposed and conjugated
 *   weight gradient   dw = conj G^T [sum over patches of (B^T x) (A conj dy)] */
#include "backend/cpu/kernels/block.h"
#include "backend/cpu/kernels/kernels.h"
#include "backend/cpu/kernels/winograd_transforms.h"

enum {
    POINTS = 36,
    BATCH = 18,                /* patches transformed at once: few enough to stay in cache with the weight */
    MAX_CHANNEL_PAIRS = 16384, /* beyond this the transformed weight, 12 times the size, costs more than it saves */
    CACHE_LINE = 16,           /* floats added to a patch's stride, so that patches fall in different cache sets */
};

typedef struct {
    int64_t height, width, channels;
    int64_t padded; /* the channels in whole vectors */
} image;

typedef struct {
    image in, out;
    int64_t pad_top, pad_left, patches_across, patches_in_row; /* a row is a sample */
} geometry;

static image image_of(const int64_t size[3], int64_t channels)
{
    return (image){size[1], size[2], channels, cv_round_up(channels, CV_LANES)};
}

static geometry geometry_of(const cv_op *op)
{
    const cv_window *w = &op->window;
    image x = image_of(w->in, w->in_channels), y = image_of(w->out, w->out_channels);
    geometry g = {x, y, w->pad[1], w->pad[2], 0, 0};
    if (op->kind == CV_OP_CONV_INPUT_GRAD) g = (geometry){y, x, 2 - w->pad[1], 2 - w->pad[2], 0, 0};
    g.patches_across = cv_ceil_div(g.out.width, 4);
    g.patches_in_row = g.patches_across * cv_ceil_div(g.out.height, 4);
    return g;
}

static bool winograd_accepts(const cv_call *call)
{
    const cv_window *w = &call->op.window;
    bool fits = call->in[0].type.dtype == CV_C64 && w->rank == 2 && w->groups == 1;
    for (int axis = 1; axis < 3; axis++)
        fits = fits && w->kernel[axis] == 3 && w->stride[axis] == 1 && w->dilation[axis] == 1;
    return fits && w->in_channels * w->out_channels <= MAX_CHANNEL_PAIRS;
}

/* Floats from one transformed patch to the next. Within one, the order is point, plane, channel. */
static int64_t patch_stride(const image *im, int planes)
{
    return im->padded * planes * POINTS + CACHE_LINE;
}

/* A square of an image: where its corner would be in memory, and the part of it that exists. */
typedef struct {
    int64_t corner, row_step, pixel_step;
    int top, bottom, left, right;
} patch;

static patch patch_at(const geometry *g, const image *im, int64_t index, int side)
{
    int64_t row = index / g->patches_in_row, within = index % g->patches_in_row;
    int64_t y = within / g->patches_across * 4 - (side == 6 ? g->pad_top : 0);
    int64_t x = within % g->patches_across * 4 - (side == 6 ? g->pad_left : 0);
    return (patch){
        .corner = ((row * im->height + y) * im->width + x) * 2 * im->channels,
        .row_step = im->width * 2 * im->channels,
        .pixel_step = 2 * im->channels,
        .top = (int)cv_max(0, -y),
        .bottom = (int)cv_min(side, im->height - y),
        .left = (int)cv_max(0, -x),
        .right = (int)cv_min(side, im->width - x),
    };
}

/* One row of a patch, zero outside the image. `channels` is how many are left from `data` on. */
CV_INLINE void load_row(const patch *p, const float *data, int y, int side, int64_t channels, cv_cvec *row)
{
    bool exists = y >= p->top && y < p->bottom;
    CV_UNROLL
    for (int x = 0; x < side; x++) {
        row[x] = (cv_cvec){{0}, {0}};
        if (exists && x >= p->left && x < p->right)
            row[x] = cv_load_complex(data + (p->corner + y * p->row_step + x * p->pixel_step), channels);
    }
}

CV_INLINE void store_left(float *to, int64_t plane, cv_cvec z)
{
    cv_store(to, z.re + z.im);
    cv_store(to + plane, z.im);
    cv_store(to + 2 * plane, z.re);
}

CV_INLINE void store_right(float *to, int64_t plane, cv_cvec z)
{
    cv_store(to, z.re);
    cv_store(to + plane, -z.re - z.im);
    cv_store(to + 2 * plane, z.im - z.re);
}

/* The transforms in two dimensions go along each row into `across`, transposed, and then along each column. */
CV_INLINE void spread_input_vector(const patch *p, const float *data, int64_t channels, float *to, int64_t plane)
{
    cv_cvec across[6][6], in[6], out[6];
    for (int y = 0; y < 6; y++) {
        load_row(p, data, y, 6, channels, in);
        cv_spread_inputs(in, out);
        CV_UNROLL
        for (int x = 0; x < 6; x++) across[x][y] = out[x];
    }
    for (int x = 0; x < 6; x++) {
        cv_spread_inputs(across[x], out);
        CV_UNROLL
        for (int y = 0; y < 6; y++, to += 3 * plane) store_left(to, plane, out[y]);
    }
}

static void spread_input(const geometry *g, const float *x, int64_t index, float *to)
{
    patch p = patch_at(g, &g->in, index, 6);
    int64_t c = 0;
    for (; c + CV_LANES <= g->in.channels; c += CV_LANES)
        spread_input_vector(&p, x + 2 * c, CV_LANES, to + c, g->in.padded);
    if (c < g->in.channels) spread_input_vector(&p, x + 2 * c, g->in.channels - c, to + c, g->in.padded);
}

CV_INLINE void spread_output_vector(const patch *p, const float *data, int64_t channels, float *to, int64_t plane)
{
    cv_cvec across[6][4], in[4], out[6];
    for (int y = 0; y < 4; y++) {
        load_row(p, data, y, 4, channels, in);
        CV_UNROLL
        for (int x = 0; x < 4; x++) in[x].im = -in[x].im;
        cv_spread_outputs(in, out);
        CV_UNROLL
        for (int x = 0; x < 6; x++) across[x][y] = out[x];
    }
    for (int x = 0; x < 6; x++) {
        cv_spread_outputs(across[x], out);
        CV_UNROLL
        for (int y = 0; y < 6; y++, to += 3 * plane) store_right(to, plane, out[y]);
    }
}

static void spread_output(const geometry *g, const float *dy, int64_t index, float *to)
{
    patch p = patch_at(g, &g->out, index, 4);
    int64_t c = 0;
    for (; c + CV_LANES <= g->out.channels; c += CV_LANES)
        spread_output_vector(&p, dy + 2 * c, CV_LANES, to + c, g->out.padded);
    if (c < g->out.channels) spread_output_vector(&p, dy + 2 * c, g->out.channels - c, to + c, g->out.padded);
}

/* The 6 points of one column of a product. */
CV_INLINE void load_column(const float *from, int64_t plane, int x, cv_cvec *column)
{
    from += plane * 12 * x;
    CV_UNROLL
    for (int y = 0; y < 6; y++, from += 2 * plane) column[y] = (cv_cvec){cv_load(from), cv_load(from + plane)};
}

CV_INLINE void gather_output_vector(const patch *p, const float *from, int64_t plane, const float *bias,
                                    int64_t channels, float *data)
{
    cv_cvec down[4][6], in[6], out[4], shift = cv_load_complex(bias ? bias : from, bias ? channels : 0);
    for (int x = 0; x < 6; x++) {
        load_column(from, plane, x, in);
        cv_gather_outputs(in, out);
        CV_UNROLL
        for (int y = 0; y < 4; y++) down[y][x] = out[y];
    }
    for (int y = 0; y < cv_min(p->bottom, 4); y++) {
        cv_gather_outputs(down[y], out);
        CV_UNROLL
        for (int x = 0; x < 4; x++)
            if (x < p->right)
                cv_store_complex(data + p->corner + y * p->row_step + x * p->pixel_step, cv_sum(out[x], shift),
                                 channels);
    }
}

static void gather_output(const geometry *g, const float *from, const float *bias, int64_t index, float *y)
{
    patch p = patch_at(g, &g->out, index, 4);
    for (int64_t c = 0; c < g->out.channels; c += CV_LANES) {
        const float *shift = bias ? bias + 2 * c : NULL;
        if (c + CV_LANES <= g->out.channels)
            gather_output_vector(&p, from + c, g->out.padded, shift, CV_LANES, y + 2 * c);
        else
            gather_output_vector(&p, from + c, g->out.padded, shift, g->out.channels - c, y + 2 * c);
    }
}

/* The products at all points: results[row, point, part, :] (+)= sum over k of left[row, k] right[k, :]. */
typedef struct {
    cv_block_walk walk;
    int64_t rows, columns;
    int64_t left_plane, right_plane, right_point, result_row;
    bool adds;
} products;

CV_INLINE void store_block(const cv_block *block, int height, int vectors, float *to, int64_t row, bool adds)
{
    CV_UNROLL
    for (int r = 0; r < height; r++) {
        CV_UNROLL
        for (int64_t v = 0; v < vectors; v++) {
            float *at = to + r * row + v * CV_LANES;
            cv_vec value = block->at[r][v];
            if (adds) value += cv_load(at);
            cv_store(at, value);
        }
    }
}

CV_INLINE void multiply_block(int height, int vectors, const products *p, const float *left, const float *right,
                              float *to)
{
    cv_block sum = {0};
    float shared[CV_BLOCK_ROWS][CV_BLOCK_VECTORS * CV_LANES];
    cv_block_multiply(&sum, height, vectors, left, right, &p->walk);
    store_block(&sum, height, vectors, shared[0], CV_COUNT(shared[0]), false);
    cv_block_multiply(&sum, height, vectors, left + p->left_plane, right + p->right_plane, &p->walk);
    store_block(&sum, height, vectors, to, p->result_row, p->adds);
    CV_UNROLL
    for (int r = 0; r < height; r++) {
        CV_UNROLL
        for (int64_t v = 0; v < vectors; v++) sum.at[r][v] = cv_load(shared[r] + v * CV_LANES);
    }
    cv_block_multiply(&sum, height, vectors, left + 2 * p->left_plane, right + 2 * p->right_plane, &p->walk);
    store_block(&sum, height, vectors, to + p->columns, p->result_row, p->adds);
}

static void multiply_points(const products *given, const float *left, const float *right, float *results)
{
    const products p = *given;
    for (int point = 0; point < POINTS;
         point++, left += 3 * p.left_plane, right += p.right_point, results += 2 * p.columns)
        for (int64_t column = 0; column < p.columns; column += (int64_t)CV_BLOCK_VECTORS * CV_LANES)
            for (int64_t row = 0, height; row < p.rows; row += height) {
                const float *a = left + row * p.walk.left_row, *b = right + column / CV_LANES * p.walk.right_vector;
                float *c = results + row * p.result_row + column;
                height = cv_block_height(p.rows - row);
                if (p.columns - column > CV_LANES) {
                    CV_WITH_HEIGHT(height, multiply_block, 2, &p, a, b, c)
                } else {
                    CV_WITH_HEIGHT(height, multiply_block, 1, &p, a, b, c)
                }
            }
}

static int64_t batch_size(int64_t patches_left)
{
    return cv_ceil_div(patches_left, cv_ceil_div(patches_left, BATCH));
}

static bool winograd_plan(cv_step *step, cv_error *err)
{
    geometry g = geometry_of(&step->call->op);
    step->packed_bytes = g.in.channels * g.out.padded * 3 * POINTS * sizeof(float);
    step->scratch_bytes = BATCH * (patch_stride(&g.in, 3) + patch_stride(&g.out, 2)) * sizeof(float);
    return true;
}

/* The 9 taps from input channel `i` to a vector of output channels, as the pass applies them. */
static void load_taps(const geometry *g, const float *weight, bool adjoint, int64_t i, int64_t o, cv_cvec taps[3][3])
{
    for (int64_t tap = 0; tap < 9; tap++) {
        float pairs[2 * CV_LANES] = {0};
        for (int64_t lane = 0; lane < cv_min(CV_LANES, g->out.channels - o); lane++) {
            int64_t at =
                adjoint ? (i * g->out.channels + o + lane) * 9 + 8 - tap : ((o + lane) * g->in.channels + i) * 9 + tap;
            memcpy(pairs + 2 * lane, weight + 2 * at, 2 * sizeof(float));
        }
        cv_cvec z = cv_load_complex(pairs, CV_LANES);
        taps[tap / 3][tap % 3] = (cv_cvec){z.re, adjoint ? -z.im : z.im};
    }
}

/* The packed order is point, vector of output channels, plane, input channel. */
static void winograd_pack(cv_step *step, void *scratch, int thread)
{
    geometry g = geometry_of(&step->call->op);
    int64_t plane = g.in.channels * CV_LANES, point = 3 * g.in.channels * g.out.padded;
    for (int64_t o = 0; o < g.out.channels; o += CV_LANES)
        for (int64_t i = 0; i < g.in.channels; i++) {
            cv_cvec taps[3][3], across[6][3], out[6];
            load_taps(&g, (const float *)step->call->in[1].data, step->call->op.kind == CV_OP_CONV_INPUT_GRAD, i, o,
                      taps);
            for (int y = 0; y < 3; y++) {
                cv_spread_taps(taps[y], out);
                for (int x = 0; x < 6; x++) across[x][y] = out[x];
            }
            float *to = step->packed + 3 * o * g.in.channels + i * CV_LANES;
            for (int x = 0; x < 6; x++) {
                cv_spread_taps(across[x], out);
                for (int y = 0; y < 6; y++, to += point) store_right(to, plane, out[y]);
            }
        }
}

static void winograd_run(cv_step *step, const cv_tile *tile)
{
    geometry g = geometry_of(&step->call->op);
    int64_t in_stride = patch_stride(&g.in, 3), plane = g.in.channels * CV_LANES;
    products p = {
        .walk = {.depth = g.in.channels,
                 .left_row = in_stride,
                 .left_step = 1,
                 .right_vector = 3 * plane,
                 .right_step = CV_LANES},
        .columns = g.out.padded,
        .left_plane = g.in.padded,
        .right_plane = plane,
        .right_point = 3 * g.in.channels * g.out.padded,
        .result_row = patch_stride(&g.out, 2),
    };
    float *inputs = tile->scratch, *results = inputs + BATCH * in_stride;
    for (int64_t first = 0, total = tile->rows * g.patches_in_row; first < total; first += p.rows) {
        p.rows = batch_size(total - first);
        for (int64_t i = 0; i < p.rows; i++) spread_input(&g, tile->in[0], first + i, inputs + i * in_stride);
        multiply_points(&p, inputs, step->packed, results);
        for (int64_t i = 0; i < p.rows; i++)
            gather_output(&g, results + i * p.result_row, tile->in[2], first + i, tile->out[0]);
    }
}

static bool weight_plan(cv_step *step, cv_error *err)
{
    geometry g = geometry_of(&step->call->op);
    step->carry_bytes = g.in.channels * patch_stride(&g.out, 2) * sizeof(float);
    step->scratch_bytes = BATCH * (patch_stride(&g.in, 3) + patch_stride(&g.out, 3)) * sizeof(float);
    return true;
}

/* From the sums at the points for input channel `i` and a vector of output channels, to their 9 taps. */
static void gather_weight(const geometry *g, const float *sums, int64_t i, int64_t o, float *weight)
{
    cv_cvec down[3][6], in[6], out[3];
    for (int x = 0; x < 6; x++) {
        load_column(sums + o, g->out.padded, x, in);
        cv_gather_taps(in, out);
        for (int y = 0; y < 3; y++) down[y][x] = out[y];
    }
    float pairs[9][2 * CV_LANES];
    for (int y = 0; y < 3; y++) {
        cv_gather_taps(down[y], out);
        for (int x = 0; x < 3; x++) cv_store_complex(pairs[3 * y + x], (cv_cvec){out[x].re, -out[x].im}, CV_LANES);
    }
    for (int64_t lane = 0; lane < cv_min(CV_LANES, g->out.channels - o); lane++)
        for (int tap = 0; tap < 9; tap++)
            memcpy(weight + 2 * (((o + lane) * g->in.channels + i) * 9 + tap), pairs[tap] + 2 * lane,
                   2 * sizeof(float));
}

static void weight_run(cv_step *step, const cv_tile *tile)
{
    geometry g = geometry_of(&step->call->op);
    int64_t in_stride = patch_stride(&g.in, 3), out_stride = patch_stride(&g.out, 3);
    products p = {
        .walk = {.left_row = 1, .left_step = in_stride, .right_vector = CV_LANES, .right_step = out_stride},
        .rows = g.in.channels,
        .columns = g.out.padded,
        .left_plane = g.in.padded,
        .right_plane = g.out.padded,
        .right_point = 3 * g.out.padded,
        .result_row = patch_stride(&g.out, 2),
    };
    float *inputs = tile->scratch, *outputs = inputs + BATCH * in_stride, *sums = tile->carry;
    for (int64_t first = 0, total = tile->rows * g.patches_in_row; first < total; first += p.walk.depth) {
        p.walk.depth = batch_size(total - first);
        p.adds = first > 0 || !tile->first;
        for (int64_t i = 0; i < p.walk.depth; i++) {
            spread_input(&g, tile->in[0], first + i, inputs + i * in_stride);
            spread_output(&g, tile->in[1], first + i, outputs + i * out_stride);
        }
        multiply_points(&p, inputs, outputs, sums);
    }
    for (int64_t i = 0; tile->last && i < g.in.channels; i++)
        for (int64_t o = 0; o < g.out.channels; o += CV_LANES)
            gather_weight(&g, sums + i * p.result_row, i, o, tile->out[0]);
}

const cv_kernel CV_FOR_ISA(cv_winograd_kernel) = {
    .accepts = winograd_accepts, .plan = winograd_plan, .pack = winograd_pack, .run = winograd_run};
const cv_kernel CV_FOR_ISA(cv_winograd_weight_kernel) = {
    .accepts = winograd_accepts, .plan = weight_plan, .run = weight_run};
