/* Complex convolutions of 3 or 3 x 3 taps and stride 1, and their gradients, by Winograd's F(4, 3) along each axis. At
 * each of its 6 or 36 points there is a complex matrix product, which takes three real ones. For each pair of channels,
 * 4 x 4 outputs then cost 108 multiplications where the direct way costs 576, and 4 outputs in a line 18 for 48.
 *
 *   forward           y  = A^T [(B^T x) (G w)]
 *   input gradient    the same on dy, with the weight flipped, transposed and conjugated
 *   weight gradient   dw = conj G^T [sum over patches of (B^T x) (A conj dy)] */
#include "backend/cpu/kernels/kernels.h"
#include "backend/cpu/kernels/triple.h"
#include "backend/cpu/kernels/winograd_transforms.h"

enum {
    BATCH_POINTS = 18 * 36,    /* transformed at once: few enough to stay in cache with the weight */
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
    int64_t points;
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
    if (op->kind == CV_OP_CONV_INPUT_GRAD) g = (geometry){y, x, w->kernel[1] - 1 - w->pad[1], 2 - w->pad[2], 0, 0};
    g.points = w->rank == 1 ? 6 : 36;
    g.patches_across = cv_ceil_div(g.out.width, 4);
    g.patches_in_row = g.patches_across * cv_ceil_div(g.out.height, 4);
    return g;
}

static bool winograd_accepts(const cv_call *call)
{
    const cv_window *w = &call->op.window;
    bool fits = call->in[0].type.dtype == CV_C64 && w->rank <= 2 && w->groups == 1;
    for (int axis = 3 - w->rank; axis < 3; axis++)
        fits = fits && w->kernel[axis] == 3 && w->stride[axis] == 1 && w->dilation[axis] == 1;
    return fits && w->in_channels * w->out_channels <= MAX_CHANNEL_PAIRS;
}

/* Floats from one transformed patch to the next. Within one, the order is point, plane, channel. */
static int64_t patch_stride(const geometry *g, const image *im, int planes)
{
    return im->padded * planes * g->points + CACHE_LINE;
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
        for (int y = 0; y < 6; y++, to += 3 * plane) cv_store_left(to, plane, out[y]);
    }
}

CV_INLINE void spread_input_line(const patch *p, const float *data, int64_t channels, float *to, int64_t plane)
{
    cv_cvec in[6], out[6];
    load_row(p, data, 0, 6, channels, in);
    cv_spread_inputs(in, out);
    CV_UNROLL
    for (int x = 0; x < 6; x++, to += 3 * plane) cv_store_left(to, plane, out[x]);
}

static void spread_input(const geometry *g, const float *x, int64_t index, float *to)
{
    patch p = patch_at(g, &g->in, index, 6);
    for (int64_t c = 0, left = g->in.channels; left > 0; c += CV_LANES, left -= CV_LANES)
        if (g->points == 6)
            spread_input_line(&p, x + 2 * c, left, to + c, g->in.padded);
        else if (left >= CV_LANES)
            spread_input_vector(&p, x + 2 * c, CV_LANES, to + c, g->in.padded);
        else
            spread_input_vector(&p, x + 2 * c, left, to + c, g->in.padded);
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
        for (int y = 0; y < 6; y++, to += 3 * plane) cv_store_right(to, plane, out[y]);
    }
}

CV_INLINE void spread_output_line(const patch *p, const float *data, int64_t channels, float *to, int64_t plane)
{
    cv_cvec in[4], out[6];
    load_row(p, data, 0, 4, channels, in);
    CV_UNROLL
    for (int x = 0; x < 4; x++) in[x].im = -in[x].im;
    cv_spread_outputs(in, out);
    CV_UNROLL
    for (int x = 0; x < 6; x++, to += 3 * plane) cv_store_right(to, plane, out[x]);
}

static void spread_output(const geometry *g, const float *dy, int64_t index, float *to)
{
    patch p = patch_at(g, &g->out, index, 4);
    for (int64_t c = 0, left = g->out.channels; left > 0; c += CV_LANES, left -= CV_LANES)
        if (g->points == 6)
            spread_output_line(&p, dy + 2 * c, left, to + c, g->out.padded);
        else if (left >= CV_LANES)
            spread_output_vector(&p, dy + 2 * c, CV_LANES, to + c, g->out.padded);
        else
            spread_output_vector(&p, dy + 2 * c, left, to + c, g->out.padded);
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

CV_INLINE void gather_output_line(const patch *p, const float *from, int64_t plane, const float *bias, int64_t channels,
                                  float *data)
{
    cv_cvec in[6], out[4], shift = cv_load_complex(bias ? bias : from, bias ? channels : 0);
    load_column(from, plane, 0, in);
    cv_gather_outputs(in, out);
    CV_UNROLL
    for (int x = 0; x < 4; x++)
        if (x < p->right) cv_store_complex(data + p->corner + x * p->pixel_step, cv_sum(out[x], shift), channels);
}

static void gather_output(const geometry *g, const float *from, const float *bias, int64_t index, float *y)
{
    patch p = patch_at(g, &g->out, index, 4);
    for (int64_t c = 0; c < g->out.channels; c += CV_LANES) {
        const float *shift = bias ? bias + 2 * c : NULL;
        if (g->points == 6)
            gather_output_line(&p, from + c, g->out.padded, shift, g->out.channels - c, y + 2 * c);
        else if (c + CV_LANES <= g->out.channels)
            gather_output_vector(&p, from + c, g->out.padded, shift, CV_LANES, y + 2 * c);
        else
            gather_output_vector(&p, from + c, g->out.padded, shift, g->out.channels - c, y + 2 * c);
    }
}

/* The products at all points: results[row, point, part, :] (+)= sum over k of left[row, k] right[k, :]. */
typedef struct {
    cv_triple each;
    int64_t points, rows, right_point;
} products;

static void multiply_points(const products *given, const float *left, const float *right, float *results)
{
    const cv_triple p = given->each;
    const int64_t rows = given->rows, columns = p.result_part, tallest = cv_block_height(rows);
    for (int64_t points = given->points; points > 0;
         points--, left += 3 * p.left_plane, right += given->right_point, results += 2 * columns)
        for (int64_t column = 0; column < columns; column += (int64_t)CV_BLOCK_VECTORS * CV_LANES)
            for (int64_t row = 0; row < rows; row += tallest) {
                const float *a = left + row * p.walk.left_row, *b = right + column / CV_LANES * p.walk.right_vector;
                float *c = results + row * p.result_row + column;
                if (columns - column > CV_LANES) {
                    CV_WITH_HEIGHT(cv_min(tallest, rows - row), cv_triple_multiply, 2, &p, a, b, c)
                } else {
                    CV_WITH_HEIGHT(cv_min(tallest, rows - row), cv_triple_multiply, 1, &p, a, b, c)
                }
            }
}

static int64_t batch_size(const geometry *g, int64_t patches_left)
{
    return cv_ceil_div(patches_left, cv_ceil_div(patches_left, BATCH_POINTS / g->points));
}

static bool winograd_plan(cv_step *step, cv_error *err)
{
    geometry g = geometry_of(&step->call->op);
    step->packed_bytes = g.in.channels * g.out.padded * 3 * g.points * sizeof(float);
    step->scratch_bytes =
        BATCH_POINTS / g.points * (patch_stride(&g, &g.in, 3) + patch_stride(&g, &g.out, 2)) * sizeof(float);
    return true;
}

static int64_t taps_of(const geometry *g)
{
    return g->points == 6 ? 3 : 9;
}

/* The taps from input channel `i` to a vector of output channels, as the pass applies them. */
static void load_taps(const geometry *g, const float *weight, bool adjoint, int64_t i, int64_t o, cv_cvec taps[9])
{
    float pairs[9][2 * CV_LANES] = {0};
    int64_t count = taps_of(g);
    for (int64_t lane = 0; lane < cv_min(CV_LANES, g->out.channels - o); lane++) {
        const float *from =
            weight + 2 * count * (adjoint ? i * g->out.channels + o + lane : (o + lane) * g->in.channels + i);
        for (int64_t tap = 0; tap < count; tap++)
            memcpy(pairs[adjoint ? count - 1 - tap : tap] + 2 * lane, from + 2 * tap, 2 * sizeof(float));
    }
    for (int64_t tap = 0; tap < 9; tap++) {
        cv_cvec z = cv_load_complex(pairs[tap], CV_LANES);
        taps[tap] = (cv_cvec){z.re, adjoint ? -z.im : z.im};
    }
}

/* The packed order is point, vector of output channels, plane, input channel. */
static void winograd_pack(cv_step *step, void *scratch, int thread)
{
    geometry g = geometry_of(&step->call->op);
    int64_t plane = g.in.channels * CV_LANES, point = 3 * g.in.channels * g.out.padded;
    for (int64_t o = 0; o < g.out.channels; o += CV_LANES)
        for (int64_t i = 0; i < g.in.channels; i++) {
            cv_cvec taps[9], across[6][3], out[6];
            load_taps(&g, (const float *)step->call->in[1].data, step->call->op.kind == CV_OP_CONV_INPUT_GRAD, i, o,
                      taps);
            for (int64_t y = 0; g.points > 6 && y < 3; y++) {
                cv_spread_taps(taps + 3 * y, out);
                for (int x = 0; x < 6; x++) across[x][y] = out[x];
            }
            float *to = step->packed + 3 * o * g.in.channels + i * CV_LANES;
            for (int x = 0; x < g.points / 6; x++) {
                cv_spread_taps(g.points > 6 ? across[x] : taps, out);
                for (int y = 0; y < 6; y++, to += point) cv_store_right(to, plane, out[y]);
            }
        }
}

static void winograd_run(cv_step *step, const cv_tile *tile)
{
    geometry g = geometry_of(&step->call->op);
    int64_t in_stride = patch_stride(&g, &g.in, 3), plane = g.in.channels * CV_LANES;
    products p = {
        .each = {{.depth = g.in.channels,
                  .left_row = in_stride,
                  .left_step = 1,
                  .right_vector = 3 * plane,
                  .right_step = CV_LANES},
                 g.in.padded,
                 plane,
                 patch_stride(&g, &g.out, 2),
                 g.out.padded},
        .points = g.points,
        .right_point = 3 * g.in.channels * g.out.padded,
    };
    float *inputs = tile->scratch, *results = inputs + BATCH_POINTS / g.points * in_stride;
    for (int64_t first = 0, total = tile->rows * g.patches_in_row; first < total; first += p.rows) {
        p.rows = batch_size(&g, total - first);
        for (int64_t i = 0; i < p.rows; i++) spread_input(&g, tile->in[0], first + i, inputs + i * in_stride);
        multiply_points(&p, inputs, step->packed, results);
        for (int64_t i = 0; i < p.rows; i++)
            gather_output(&g, results + i * p.each.result_row, tile->in[2], first + i, tile->out[0]);
    }
}

static bool weight_plan(cv_step *step, cv_error *err)
{
    geometry g = geometry_of(&step->call->op);
    step->carry_bytes = g.in.channels * patch_stride(&g, &g.out, 2) * sizeof(float);
    step->scratch_bytes =
        BATCH_POINTS / g.points * (patch_stride(&g, &g.in, 3) + patch_stride(&g, &g.out, 3)) * sizeof(float);
    return true;
}

/* From the sums at the points for input channel `i` and a vector of output channels, to their taps. */
static void gather_weight(const geometry *g, const float *sums, int64_t i, int64_t o, float *weight)
{
    cv_cvec down[3][6], in[6], out[3];
    int64_t count = taps_of(g);
    load_column(sums + o, g->out.padded, 0, down[0]);
    for (int x = 0; g->points > 6 && x < 6; x++) {
        load_column(sums + o, g->out.padded, x, in);
        cv_gather_taps(in, out);
        for (int y = 0; y < 3; y++) down[y][x] = out[y];
    }
    float pairs[9][2 * CV_LANES];
    for (int y = 0; y < count / 3; y++) {
        cv_gather_taps(down[y], out);
        for (int x = 0; x < 3; x++) cv_store_complex(pairs[3 * y + x], (cv_cvec){out[x].re, -out[x].im}, CV_LANES);
    }
    for (int64_t lane = 0; lane < cv_min(CV_LANES, g->out.channels - o); lane++)
        for (int tap = 0; tap < count; tap++)
            memcpy(weight + 2 * (((o + lane) * g->in.channels + i) * count + tap), pairs[tap] + 2 * lane,
                   2 * sizeof(float));
}

static void weight_run(cv_step *step, const cv_tile *tile)
{
    geometry g = geometry_of(&step->call->op);
    int64_t in_stride = patch_stride(&g, &g.in, 3), out_stride = patch_stride(&g, &g.out, 3);
    products p = {
        .each = {{.left_row = 1, .left_step = in_stride, .right_vector = CV_LANES, .right_step = out_stride},
                 g.in.padded,
                 g.out.padded,
                 patch_stride(&g, &g.out, 2),
                 g.out.padded},
        .points = g.points,
        .rows = g.in.channels,
        .right_point = 3 * g.out.padded,
    };
    float *inputs = tile->scratch, *outputs = inputs + BATCH_POINTS / g.points * in_stride, *sums = tile->carry;
    for (int64_t first = 0, total = tile->rows * g.patches_in_row; first < total; first += p.each.walk.depth) {
        p.each.walk.depth = batch_size(&g, total - first);
        p.each.adds = first > 0 || !tile->first;
        for (int64_t i = 0; i < p.each.walk.depth; i++) {
            spread_input(&g, tile->in[0], first + i, inputs + i * in_stride);
            spread_output(&g, tile->in[1], first + i, outputs + i * out_stride);
        }
        multiply_points(&p, inputs, outputs, sums);
    }
    for (int64_t i = 0; tile->last && i < g.in.channels; i++)
        for (int64_t o = 0; o < g.out.channels; o += CV_LANES)
            gather_weight(&g, sums + i * p.each.result_row, i, o, tile->out[0]);
}

const cv_kernel CV_FOR_ISA(cv_winograd_kernel) = {
    .accepts = winograd_accepts, .plan = winograd_plan, .pack = winograd_pack, .run = winograd_run};
const cv_kernel CV_FOR_ISA(cv_winograd_weight_kernel) = {
    .accepts = winograd_accepts, .plan = weight_plan, .run = weight_run};
