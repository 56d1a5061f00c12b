/* Along one line of winograd_pass.h: the transforms to and from its planes, and their products. */
#include "ops/conv/cpu/winograd_products.h"
#include "device/cpu/simd/prefetch.h"

enum { PREFETCH_LINES = 4 }; /* cache lines to prefetch with each block */

/* One patch of a line: 6 inputs to the left factor's planes by B^T, or 4 outputs to the right one's by A. */
CV_INLINE void patch_to_planes(const cv_winograd_image image, bool is_input, const float *from, float *planes)
{
    const int64_t column_floats = cv_line_column_floats(&image);
    const int columns = is_input ? CV_WINOGRAD_INPUTS : CV_WINOGRAD_OUTPUTS;

    for (const float *end = from + column_floats; from < end; from += CV_CVEC_FLOATS) {
        cv_cvec values[CV_WINOGRAD_INPUTS];
        CV_UNROLL
        for (int x = 0; x < columns; x++)
            values[x] = cv_line_load(from + x * column_floats);

        cv_cvec points[CV_WINOGRAD_POINTS];
        if (is_input)
            cv_winograd_bt(values, points);
        else
            cv_winograd_a(values, points);

        CV_UNROLL
        for (int64_t point = 0; point < CV_WINOGRAD_POINTS; point++) {
            float *to = planes + CV_3M_PLANES * point * image.plane_stride;
            if (is_input)
                cv_3m_store_left(to, image.plane_stride, points[point]);
            else
                cv_3m_store_right(to, image.plane_stride, points[point]);
        }
        planes += CV_LANES;
    }
}

void CV_FOR_ISA(cv_line_to_planes)(const cv_winograd_image *image, const int64_t *columns, int64_t patches,
                                   const float *line, float *planes)
{
    for (int64_t patch = 0; patch < patches; patch++) {
        const float *from = line + columns[patch] * cv_line_column_floats(image);
        patch_to_planes(*image, true, from, planes + patch * image->padded_channels);
    }
}

static void output_line_to_planes(const cv_winograd_image image, int64_t patches, const float *line, float *planes)
{
    for (int64_t patch = 0; patch < patches; patch++) {
        const float *from = line + patch * CV_WINOGRAD_OUTPUTS * cv_line_column_floats(&image);
        patch_to_planes(image, false, from, planes + patch * image.padded_channels);
    }
}

/* By A^T, from the products of one block of patches. These go by vector of channels, and then by patch. */
static void products_to_line(const cv_winograd_image *image, int64_t patches, const float *planes, float *line)
{
    const int64_t column_floats = cv_line_column_floats(image);
    const int64_t plane_stride = image->plane_stride;

    for (int64_t patch = 0; patch < patches; patch++) {
        for (int64_t c = 0; c < image->padded_channels; c += CV_LANES) {
            const float *from = planes + c * CV_BLOCK_ROWS + patch * CV_LANES;
            cv_cvec points[CV_WINOGRAD_POINTS];
            CV_UNROLL
            for (int64_t point = 0; point < CV_WINOGRAD_POINTS; point++)
                points[point] = cv_3m_load_product(from + CV_3M_PLANES * point * plane_stride, plane_stride);

            cv_cvec outputs[CV_WINOGRAD_OUTPUTS];
            cv_winograd_at(points, outputs);

            float *to = line + patch * CV_WINOGRAD_OUTPUTS * column_floats + 2 * c;
            CV_UNROLL
            for (int x = 0; x < CV_WINOGRAD_OUTPUTS; x++)
                cv_line_store(to + x * column_floats, outputs[x]);
        }
    }
}

/* The real matrix products of a line, one for each plane. Strides are in floats. */
typedef struct {
    cv_block_walk walk;
    int64_t rows, columns; /* of each result, which goes by vector of columns and then by row */
    int64_t left_plane, right_plane, result_plane;
    int64_t result_vector;
    bool accumulates;
    cv_prefetch_queue *prefetch;
} products;

/* The same block of every plane. */
CV_INLINE void multiply_block(int height, int vectors, const products *p, const float *left, const float *right,
                              float *results)
{
    for (int plane = 0; plane < CV_LINE_PLANES; plane++) {
        cv_block sum = {0};
        cv_prefetch_next(p->prefetch, PREFETCH_LINES);
        cv_block_multiply(&sum, height, vectors, left, right, &p->walk);

        /* One test for the block, and not one for each of its vectors. */
        if (p->accumulates)
            cv_block_store(&sum, height, vectors, results, CV_LANES, p->result_vector, true);
        else
            cv_block_store(&sum, height, vectors, results, CV_LANES, p->result_vector, false);

        left += p->left_plane;
        right += p->right_plane;
        results += p->result_plane;
    }
}

/* Inlined, so that each caller's constant strides become offsets. */
CV_INLINE void multiply_planes(const products p, const float *left, const float *right, float *results)
{
    for (int64_t column = 0; column < p.columns; column += CV_PANEL) {
        const int64_t vector = column / CV_LANES;
        for (int64_t row = 0; row < p.rows;) {
            const float *a = left + row * p.walk.left_row;
            const float *b = right + vector * p.walk.right_vector;
            float *c = results + row * CV_LANES + vector * p.result_vector;

            int height = cv_block_height(p.rows - row);
            if (p.columns - column > CV_LANES) {
                CV_WITH_HEIGHT(height, multiply_block, CV_BLOCK_VECTORS, &p, a, b, c)
            } else {
                CV_WITH_HEIGHT(height, multiply_block, 1, &p, a, b, c)
            }
            row += height;
        }
    }
}

/* (patches, outputs) = (patches, inputs) (inputs, outputs) */
void CV_FOR_ISA(cv_convolve_planes)(const cv_winograd *pass, int64_t patches, const float *in_planes,
                                    const float *weight, float *scratch, float *out_line, cv_prefetch_queue *prefetch)
{
    const cv_block_walk over_inputs = {
        .depth = pass->in.channels,
        .left_row = pass->in.padded_channels,
        .left_term = 1,
        .right_vector = pass->in.channels * CV_LANES,
        .right_term = CV_LANES,
    };
    const products p = {
        .walk = over_inputs,
        .rows = patches,
        .columns = pass->out.padded_channels,
        .left_plane = pass->in.plane_stride,
        .right_plane = pass->weight_plane_stride,
        .result_plane = pass->out.plane_stride,
        .result_vector = (int64_t)CV_BLOCK_ROWS * CV_LANES,
        .prefetch = prefetch,
    };

    multiply_planes(p, in_planes, weight, scratch);
    products_to_line(&pass->out, patches, scratch, out_line);
}

/* (inputs, outputs) += (patches, inputs)^T (patches, outputs) */
void CV_FOR_ISA(cv_sum_planes)(const cv_winograd *pass, int64_t patches, const float *in_planes, const float *out_line,
                               float *scratch, float *sums, bool accumulates, cv_prefetch_queue *prefetch)
{
    const cv_block_walk over_patches = {
        .depth = patches,
        .left_row = 1,
        .left_term = pass->in.padded_channels,
        .right_vector = CV_LANES,
        .right_term = pass->out.padded_channels,
    };
    const products p = {
        .walk = over_patches,
        .rows = pass->in.channels,
        .columns = pass->out.padded_channels,
        .left_plane = pass->in.plane_stride,
        .right_plane = pass->out.plane_stride,
        .result_plane = pass->weight_plane_stride,
        .result_vector = pass->in.channels * CV_LANES,
        .accumulates = accumulates,
        .prefetch = prefetch,
    };

    output_line_to_planes(pass->out, patches, out_line, scratch);
    multiply_planes(p, in_planes, scratch, sums);
}
