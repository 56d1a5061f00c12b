/* The weight's gradient of winograd.h. */
#include "backend/cpu/kernels/winograd.h"

/* The sums go by line, plane, vector of output channels and input channel. */
static int64_t sum_plane(const cv_winograd *g)
{
    return g->in.channels * g->out.padded + CV_CACHE_LINE;
}

static bool weight_plan(cv_step *step, cv_error *err)
{
    cv_winograd g = cv_winograd_of(&step->call->op);
    step->carry_bytes = g.lines * CV_PLANES * sum_plane(&g) * sizeof(float);
    step->scratch_bytes = (cv_winograd_room(&g, &g.in) + cv_winograd_room(&g, &g.out)) * sizeof(float);
    return true;
}

static void line_to_right_planes(const cv_image *image, int64_t patches, const float *line, float *planes)
{
    const int64_t step = 2 * image->padded, plane = image->plane;
    for (int64_t patch = 0; patch < patches; patch++)
        for (const float *from = line + 4 * patch * step, *end = from + step; from < end;
             from += (int64_t)2 * CV_LANES, planes += CV_LANES) {
            cv_cvec in[4], out[6];
            CV_UNROLL
            for (int x = 0; x < 4; x++) in[x] = cv_load_parts(from + x * step);
            cv_spread_outputs(in, out);
            CV_UNROLL
            for (int64_t x = 0; x < 6; x++) cv_store_right(planes + 3 * x * plane, plane, out[x]);
        }
}

CV_INLINE void gather_line(const float *sums, int64_t plane, cv_cvec taps[3])
{
    cv_cvec points[6];
    CV_UNROLL
    for (int64_t x = 0; x < 6; x++) points[x] = cv_load_product(sums + 3 * x * plane, plane);
    cv_gather_taps(points, taps);
}

/* From the sums for input channel `i` and a vector of output channels, to their taps. */
static void gather_weight(const cv_winograd *g, const float *sums, int64_t i, int64_t o, float *weight)
{
    cv_cvec taps[6][3];
    float pairs[9][2 * CV_LANES];
    int64_t plane = sum_plane(g);
    for (int64_t y = 0; y < g->lines; y++)
        gather_line(sums + y * CV_PLANES * plane + o * g->in.channels + i * CV_LANES, plane, taps[y]);
    for (int x = 0; g->lines > 1 && x < 3; x++) {
        cv_cvec column[3];
        cv_gather_taps((cv_cvec[]){taps[0][x], taps[1][x], taps[2][x], taps[3][x], taps[4][x], taps[5][x]}, column);
        for (int y = 0; y < 3; y++) taps[y][x] = column[y];
    }
    for (int tap = 0; tap < g->taps; tap++)
        cv_store_complex(pairs[tap], (cv_cvec){taps[tap / 3][tap % 3].re, -taps[tap / 3][tap % 3].im}, CV_LANES);
    for (int64_t lane = 0; lane < cv_min(CV_LANES, g->out.channels - o); lane++)
        for (int tap = 0; tap < g->taps; tap++)
            memcpy(weight + 2 * (((o + lane) * g->in.channels + i) * g->taps + tap), pairs[tap] + 2 * lane,
                   2 * sizeof(float));
}

__attribute__((noinline)) static void sum_patches(const cv_winograd *g, int64_t patches, const float *left,
                                                  const float *right, float *sums, bool adds, cv_ahead *ahead)
{
    cv_plane_products p = {
        .walk = {patches, 1, g->in.padded, CV_LANES, g->out.padded},
        .rows = g->in.channels,
        .columns = g->out.padded,
        .left_plane = g->in.plane,
        .right_plane = g->out.plane,
        .result_plane = sum_plane(g),
        .result_vector = g->in.channels * CV_LANES,
        .adds = adds,
        .ahead = ahead,
    };
    cv_multiply_planes(p, left, right, sums);
}

static void weight_run(cv_step *step, const cv_tile *tile)
{
    const cv_winograd g = cv_winograd_of(&step->call->op);
    float *inputs = tile->scratch, *outputs = inputs + cv_winograd_room(&g, &g.in), *sums = tile->carry;
    float *left = inputs + g.lines * g.in.line, *right = outputs + g.lines * g.out.line;
    cv_patch_batch batch;

    for (int64_t first = 0, total = tile->rows * g.patches_in_sample; first < total; first += batch.patches) {
        cv_take_patches(&g, first, total, &batch);

        CV_FOR_ISA(cv_inputs_to_lines)(&g, &batch, tile->in[0], inputs);
        CV_FOR_ISA(cv_outputs_to_lines)(&g, &batch, tile->in[1], outputs);
        for (int64_t line = 0; line < g.lines; line++) {
            CV_FOR_ISA(cv_line_to_planes)(&g.in, batch.columns, batch.patches, inputs + line * g.in.line, left);
            line_to_right_planes(&g.out, batch.patches, outputs + line * g.out.line, right);
            sum_patches(&g, batch.patches, left, right, sums + line * CV_PLANES * sum_plane(&g),
                        first > 0 || !tile->first, tile->ahead);
        }
    }
    for (int64_t o = 0; tile->last && o < g.out.channels; o += CV_LANES)
        for (int64_t i = 0; i < g.in.channels; i++) gather_weight(&g, sums, i, o, tile->out[0]);
}

const cv_kernel CV_FOR_ISA(cv_winograd_weight_kernel) = {
    .accepts = cv_winograd_accepts, .plan = weight_plan, .run = weight_run};
