/* Along one line of winograd.h: the transforms to and from its planes, and their products. */
#include "device/cpu/kernels/prefetch.h"
#include "device/cpu/kernels/winograd.h"

/* One patch of a line: 6 inputs to the left factor's planes, or 4 outputs to the right one's. */
CV_INLINE void patch_to_planes(const cv_image image, bool is_input, const float *from, float *planes)
{
    const int64_t step = 2 * image.padded;
    const int side = is_input ? 6 : 4;
    for (const float *end = from + step; from < end; from += (int64_t)2 * CV_LANES, planes += CV_LANES) {
        cv_cvec in[6], out[6];
        CV_UNROLL
        for (int x = 0; x < side; x++)
            in[x] = cv_load_parts(from + x * step);
        if (is_input)
            cv_spread_inputs(in, out);
        else
            cv_spread_outputs(in, out);
        CV_UNROLL
        for (int64_t x = 0; x < 6; x++)
            if (is_input)
                cv_store_left(planes + 3 * x * image.plane, image.plane, out[x]);
            else
                cv_store_right(planes + 3 * x * image.plane, image.plane, out[x]);
    }
}

void CV_FOR_ISA(cv_line_to_planes)(const cv_image *image, const int64_t *columns, int64_t patches, const float *line,
                                   float *planes)
{
    for (int64_t patch = 0; patch < patches; patch++)
        patch_to_planes(*image, true, line + columns[patch] * 2 * image->padded, planes + patch * image->padded);
}

static void line_to_right_planes(const cv_image image, int64_t patches, const float *line, float *planes)
{
    for (int64_t patch = 0; patch < patches; patch++)
        patch_to_planes(image, false, line + 4 * patch * 2 * image.padded, planes + patch * image.padded);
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
            for (int64_t x = 0; x < 6; x++)
                in[x] = cv_load_product(from + 3 * x * plane, plane);
            cv_gather_outputs(in, out);
            CV_UNROLL
            for (int x = 0; x < 4; x++)
                cv_store_parts(to + x * step, out[x]);
        }
}

/* Strides are in floats. */
typedef struct {
    cv_block_walk walk;
    int64_t rows, columns; /* of each result, which goes by vector of columns and then by row */
    int64_t left_plane, right_plane, result_plane, result_vector;
    bool adds;
    cv_prefetch_queue *ahead;
} products;

CV_INLINE void multiply_block(int height, int vectors, const products *p, const float *left, const float *right,
                              float *results)
{
    for (int plane = 0; plane < CV_PLANES;
         plane++, left += p->left_plane, right += p->right_plane, results += p->result_plane) {
        cv_block sum = {0};
        cv_fetch_ahead(p->ahead, 4);
        cv_block_multiply(&sum, height, vectors, left, right, &p->walk);
        if (p->adds)
            cv_block_store(&sum, height, vectors, results, CV_LANES, p->result_vector, true);
        else
            cv_block_store(&sum, height, vectors, results, CV_LANES, p->result_vector, false);
    }
}

/* Inlined, so that each caller's constant strides become offsets. */
CV_INLINE void multiply_planes(const products p, const float *left, const float *right, float *results)
{
    for (int64_t j = 0; j < p.columns; j += (int64_t)CV_BLOCK_VECTORS * CV_LANES)
        for (int64_t row = 0, height; row < p.rows; row += height) {
            const float *a = left + row * p.walk.left_row, *b = right + j / CV_LANES * p.walk.right_vector;
            float *c = results + row * CV_LANES + j / CV_LANES * p.result_vector;
            height = cv_block_height(p.rows - row);
            if (p.columns - j > CV_LANES) {
                CV_WITH_HEIGHT(height, multiply_block, 2, &p, a, b, c)
            } else {
                CV_WITH_HEIGHT(height, multiply_block, 1, &p, a, b, c)
            }
        }
}

void CV_FOR_ISA(cv_convolve_planes)(const cv_winograd *g, int64_t patches, const float *left, const float *weight,
                                    float *scratch, float *line, cv_prefetch_queue *ahead)
{
    products p = {
        .walk = {g->in.channels, g->in.padded, 1, g->in.channels * CV_LANES, CV_LANES},
        .rows = patches,
        .columns = g->out.padded,
        .left_plane = g->in.plane,
        .right_plane = g->weight_plane,
        .result_plane = g->out.plane,
        .result_vector = (int64_t)CV_BLOCK_ROWS * CV_LANES,
        .ahead = ahead,
    };
    multiply_planes(p, left, weight, scratch);
    planes_to_line(&g->out, patches, scratch, line);
}

void CV_FOR_ISA(cv_sum_planes)(const cv_winograd *g, int64_t patches, const float *left, const float *line,
                               float *scratch, float *sums, bool adds, cv_prefetch_queue *ahead)
{
    products p = {
        .walk = {patches, 1, g->in.padded, CV_LANES, g->out.padded},
        .rows = g->in.channels,
        .columns = g->out.padded,
        .left_plane = g->in.plane,
        .right_plane = g->out.plane,
        .result_plane = g->weight_plane,
        .result_vector = g->in.channels * CV_LANES,
        .adds = adds,
        .ahead = ahead,
    };
    line_to_right_planes(g->out, patches, line, scratch);
    multiply_planes(p, left, scratch, sums);
}
