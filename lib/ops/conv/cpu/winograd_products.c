/* Along one line of winograd_layout.h: the transforms to and from its planes, and their products. */
#include "ops/conv/cpu/winograd_products.h"
#include "device/cpu/simd/multiply.h"

/* One vector of channels of a patch: 6 inputs to the left factor's planes by B^T, or 4 outputs to the right one's by A.
 */
CV_INLINE void vector_to_planes(const cv_winograd_image *image, bool is_input, const float *from, float *planes)
{
    const int columns = is_input ? CV_WINOGRAD_INPUTS : CV_WINOGRAD_OUTPUTS;
    cv_cvec values[CV_WINOGRAD_INPUTS];
    CV_UNROLL
    for (int x = 0; x < columns; x++)
        values[x] = cv_line_load(from + x * image->column_floats);

    cv_cvec points[CV_WINOGRAD_POINTS];
    if (is_input)
        cv_winograd_bt(values, points);
    else
        cv_winograd_a(values, points);

    CV_UNROLL
    for (int64_t point = 0; point < CV_WINOGRAD_POINTS; point++) {
        float *to = planes + CV_3M_PLANES * point * image->plane_stride;
        if (is_input)
            cv_3m_store_left(to, image->plane_stride, points[point]);
        else
            cv_3m_store_right(to, image->plane_stride, points[point]);
    }
}

/* Each view is written over the unused lanes of the one before. */
void CV_FOR_ISA(cv_line_to_planes)(const cv_winograd_image *given, const int64_t *columns, int64_t patches,
                                   const float *line, float *planes)
{
    const cv_winograd_image image = *given; /* which the compiler then knows that no store changes */
    const int64_t vectors = image.column_floats / CV_CVEC_FLOATS;

    /* One flat loop, since most have only a vector or two for a patch. */
    int64_t patch = 0;
    int64_t vector = 0;
    while (patch < patches) {
        vector_to_planes(&image, true, line + columns[patch] * image.column_floats + vector * CV_CVEC_FLOATS,
                         planes + patch * image.plane_row + image.vector_columns[vector]);
        vector++;
        patch += vector == vectors;
        vector = vector == vectors ? 0 : vector;
    }
}

/* How far on in a line the next vector of outputs is. `left` counts down the floats of a patch's row of a plane. */
CV_INLINE int64_t next_output_vector(const cv_winograd_image *image, int64_t *left)
{
    const bool ends_patch = *left == CV_LANES;
    *left = ends_patch ? image->plane_row : *left - CV_LANES;
    return CV_CVEC_FLOATS + (ends_patch ? (CV_WINOGRAD_OUTPUTS - 1) * image->column_floats : 0);
}

static void output_line_to_planes(const cv_winograd_image image, int64_t patches, const float *line, float *planes)
{
    for (int64_t at = 0, left = image.plane_row; at < patches * image.plane_row; at += CV_LANES) {
        vector_to_planes(&image, false, line, planes + at);
        line += next_output_vector(&image, &left);
    }
}

/* By A^T, from the products of one block of patches. */
static void products_to_line(const cv_winograd_image image, int64_t patches, const float *planes, float *line)
{
    for (int64_t at = 0, left = image.plane_row; at < patches * image.plane_row; at += CV_LANES) {
        cv_cvec points[CV_WINOGRAD_POINTS];
        CV_UNROLL
        for (int64_t point = 0; point < CV_WINOGRAD_POINTS; point++)
            points[point] =
                cv_3m_load_product(planes + at + CV_3M_PLANES * point * image.plane_stride, image.plane_stride);

        cv_cvec outputs[CV_WINOGRAD_OUTPUTS];
        cv_winograd_at(points, outputs);

        CV_UNROLL
        for (int x = 0; x < CV_WINOGRAD_OUTPUTS; x++)
            cv_line_store(line + x * image.column_floats, outputs[x]);
        line += next_output_vector(&image, &left);
    }
}

/* (patches, outputs) = (patches, inputs) (inputs, outputs) */
void CV_FOR_ISA(cv_convolve_planes)(const cv_winograd_layout *w, int64_t patches, const float *in_planes,
                                    const float *weight, float *scratch, float *out_line, cv_prefetch_queue *prefetch)
{
    const cv_block_walk over_inputs = {
        .depth = w->depth,
        .left_row = w->in.plane_row,
        .left_term = 1,
        .right_vector = w->depth * CV_LANES,
        .right_term = CV_LANES,
    };
    const cv_product products = {
        .rows = patches,
        .columns = w->out.plane_row,
        .walk = over_inputs,
        .result_row = w->out.plane_row,
        .result_vector = CV_LANES,
        .planes = CV_LINE_PLANES,
        .left_plane = w->in.plane_stride,
        .right_plane = w->weight_plane_stride,
        .result_plane = w->out.plane_stride,
        .prefetch = prefetch,
    };

    CV_FOR_ISA(cv_multiply)(&products, in_planes, weight, scratch);
    products_to_line(w->out, patches, scratch, out_line);
}

/* (inputs, outputs) += (patches, inputs)^T (patches, outputs) */
void CV_FOR_ISA(cv_sum_planes)(const cv_winograd_layout *w, int64_t patches, const float *in_planes,
                               const float *out_line, float *scratch, float *sums, bool continues,
                               cv_prefetch_queue *prefetch)
{
    const cv_block_walk over_patches = {
        .depth = patches,
        .left_row = 1,
        .left_term = w->in.plane_row,
        .right_vector = CV_LANES,
        .right_term = w->out.plane_row,
    };
    const cv_product products = {
        .rows = w->depth,
        .columns = w->out.plane_row,
        .walk = over_patches,
        .result_row = CV_LANES,
        .result_vector = w->depth * CV_LANES,
        .mode = continues ? CV_CONTINUE : CV_OVERWRITE,
        .planes = CV_LINE_PLANES,
        .left_plane = w->in.plane_stride,
        .right_plane = w->out.plane_stride,
        .result_plane = w->weight_plane_stride,
        .prefetch = prefetch,
    };

    output_line_to_planes(w->out, patches, out_line, scratch);
    CV_FOR_ISA(cv_multiply)(&products, in_planes, scratch, sums);
}
