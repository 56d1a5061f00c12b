/* The forward pass and the input's gradient of winograd.h. */
#include "backend/cpu/kernels/winograd.h"

/* The packed weight goes by line, plane, vector of output channels and input channel. */
static int64_t weight_plane(const cv_winograd *g)
{
    return g->in.channels * g->out.padded + CV_CACHE_LINE;
}

static bool winograd_plan(cv_step *step, cv_error *err)
{
    cv_winograd g = cv_winograd_of(&step->call->op);
    step->packed_bytes = g.lines * CV_PLANES * weight_plane(&g) * sizeof(float);
    step->scratch_bytes = (cv_winograd_room(&g, &g.in) + cv_winograd_room(&g, &g.out)) * sizeof(float);
    return true;
}

/* The taps from input channel `i` to a vector of output channels, as the pass applies them. */
static void load_taps(const cv_winograd *g, const float *weight, bool adjoint, int64_t i, int64_t o, cv_cvec taps[9])
{
    float pairs[9][2 * CV_LANES] = {0};
    for (int64_t lane = 0; lane < cv_min(CV_LANES, g->out.channels - o); lane++) {
        const float *from =
            weight + 2 * g->taps * (adjoint ? i * g->out.channels + o + lane : (o + lane) * g->in.channels + i);
        for (int64_t tap = 0; tap < g->taps; tap++)
            memcpy(pairs[adjoint ? g->taps - 1 - tap : tap] + 2 * lane, from + 2 * tap, 2 * sizeof(float));
    }
    for (int64_t tap = 0; tap < 9; tap++) {
        cv_cvec z = cv_load_complex(pairs[tap], CV_LANES);
        taps[tap] = (cv_cvec){z.re, adjoint ? -z.im : z.im};
    }
}

static void winograd_pack(cv_step *step, void *scratch, int thread)
{
    cv_winograd g = cv_winograd_of(&step->call->op);
    int64_t plane = weight_plane(&g);
    for (int64_t o = 0; o < g.out.channels; o += CV_LANES)
        for (int64_t i = 0; i < g.in.channels; i++) {
            cv_cvec taps[9], lines[6][3], out[6];
            load_taps(&g, (const float *)step->call->in[1].data, step->call->op.kind == CV_OP_CONV_INPUT_GRAD, i, o,
                      taps);
            for (int x = 0; g.lines > 1 && x < 3; x++) {
                cv_spread_taps((cv_cvec[]){taps[x], taps[3 + x], taps[6 + x]}, out);
                for (int y = 0; y < 6; y++) lines[y][x] = out[y];
            }
            float *to = step->packed + o * g.in.channels + i * CV_LANES;
            for (int y = 0; y < g.lines; y++) {
                cv_spread_taps(g.lines > 1 ? lines[y] : taps, out);
                for (int x = 0; x < 6; x++, to += 3 * plane) cv_store_right(to, plane, out[x]);
            }
        }
}

static void planes_to_line(const cv_image *image, int64_t patches, const float *planes, float *line)
{
    const int64_t step = 2 * image->padded, plane = image->plane;
    for (int64_t patch = 0; patch < patches; patch++)
        for (int64_t c = 0; c < image->padded; c += CV_LANES) {
            const float *from = planes + c * CV_BLOCK_ROWS + patch * CV_LANES;
            float *to = line + 4 * patch * step + 2 * c;
            cv_cvec in[6], out[4];
            CV_UNROLL
            for (int64_t x = 0; x < 6; x++) in[x] = cv_load_product(from + 3 * x * plane, plane);
            cv_gather_outputs(in, out);
            CV_UNROLL
            for (int x = 0; x < 4; x++) cv_store_parts(to + x * step, out[x]);
        }
}

__attribute__((noinline)) static void multiply_patches(const cv_winograd *g, int64_t patches, const float *left,
                                                       const float *weight, float *results, cv_ahead *ahead)
{
    cv_plane_products p = {
        .walk = {g->in.channels, g->in.padded, 1, g->in.channels * CV_LANES, CV_LANES},
        .rows = patches,
        .columns = g->out.padded,
        .left_plane = g->in.plane,
        .right_plane = weight_plane(g),
        .result_plane = g->out.plane,
        .result_vector = (int64_t)CV_BLOCK_ROWS * CV_LANES,
        .ahead = ahead,
    };
    cv_multiply_planes(p, left, weight, results);
}

static void winograd_run(cv_step *step, const cv_tile *tile)
{
    const cv_winograd g = cv_winograd_of(&step->call->op);
    float *inputs = tile->scratch, *outputs = inputs + cv_winograd_room(&g, &g.in);
    float *left = inputs + g.lines * g.in.line, *results = outputs + g.lines * g.out.line;
    cv_patch_batch batch;
    for (int64_t first = 0, total = tile->rows * g.patches_in_sample; first < total; first += batch.patches) {
        cv_take_patches(&g, first, total, &batch);
        CV_FOR_ISA(cv_inputs_to_lines)(&g, &batch, tile->in[0], inputs);
        for (int64_t line = 0; line < g.lines; line++)
            for (int64_t patch = 0, count; patch < batch.patches; patch += count) {
                count = cv_block_height(batch.patches - patch);
                CV_FOR_ISA(cv_line_to_planes)(&g.in, batch.columns + patch, count, inputs + line * g.in.line, left);
                multiply_patches(&g, count, left, step->packed + line * CV_PLANES * weight_plane(&g), results,
                                 tile->ahead);
                planes_to_line(&g.out, count, results, outputs + line * g.out.line + 4 * patch * 2 * g.out.padded);
            }
        CV_FOR_ISA(cv_lines_to_outputs)(&g, &batch, outputs, tile->in[2], tile->out[0]);
    }
}

const cv_kernel CV_FOR_ISA(cv_winograd_kernel) = {
    .accepts = cv_winograd_accepts, .plan = winograd_plan, .pack = winograd_pack, .run = winograd_run};
