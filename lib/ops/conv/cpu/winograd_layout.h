/* How the fast path of Winograd's algorithm holds its work. ops/conv/winograd_pass.h has the method.
 *
 * The transform down the columns turns a row of patches into 6 "lines", one for each point, and serves the columns that
 * neighbours share once. Each line is then a one-dimensional convolution of its own, small enough to stay near the
 * first cache. The transform along it gives 6 points of 3 "planes", which are real matrices.
 *
 *     image --B^T down--> lines --B^T across--> planes --products--> planes --A^T across--> lines --A^T down--> image
 *        winograd_lines.c      |                   winograd_products.c                    |     winograd_lines.c
 *
 * With no transform down the columns there is one line, which is just a copy. The lanes of a vector are channels. */
#ifndef CV_OPS_CONV_CPU_WINOGRAD_LAYOUT_H
#define CV_OPS_CONV_CPU_WINOGRAD_LAYOUT_H

#include "device/cpu/simd/block.h"
#include "ops/conv/product_forms.h"
#include "ops/conv/winograd_pass.h"
#include "ops/conv/winograd_transforms.h"

enum {
    CV_GROUP_PATCHES = 3 * CV_BLOCK_ROWS,               /* the most that are transformed together */
    CV_LINE_PLANES = CV_WINOGRAD_POINTS * CV_3M_PLANES, /* real products for one line */
    CV_PATCH_OVERLAP = CV_WINOGRAD_TAPS - 1,            /* columns of inputs that neighbours share */
    CV_CVEC_FLOATS = 2 * CV_LANES,                      /* in a line: a vector of real parts, then one of imaginary */
};

/* One side of a pass. */
typedef struct {
    cv_winograd_side axis[CV_WINDOW_AXES];
    int64_t views, channels;
    const cv_corner *view_corners;
    int64_t padded_channels; /* of a view, in whole vectors */

    /* In floats. A line goes by column, view, vector of channels and part. A plane goes by patch, view and channel,
     * with no gap between the views of the input. */
    int64_t column_floats, line_stride;
    int64_t plane_row, plane_stride;
    const int64_t *vector_columns; /* of the input: where each vector of a line's column goes in a row of a plane */
} cv_winograd_image;

typedef struct {
    cv_winograd shape;
    cv_winograd_image in, out;
    int64_t depth; /* the input channels of all views */

    /* The transformed weight, and the sums that give its gradient, go by line, plane, vector and input channel. */
    int64_t weight_plane_stride;
    const int64_t *taps; /* cv_winograd_tap, by input view, output view and tap */
} cv_winograd_layout;

/* Patches that lie side by side in one sample. */
typedef struct {
    int64_t sample;
    cv_corner in, out; /* of the first */
    int64_t patches;
} cv_patch_run;

/* Patches that share a set of lines. There, patch p has its outputs from column 4 p on, and its inputs from
 * `input_columns[p]` on, since each run has two more columns of inputs than of outputs. */
typedef struct {
    int64_t patches, run_count;
    cv_patch_run runs[CV_GROUP_PATCHES];
    int64_t input_columns[CV_GROUP_PATCHES];
} cv_patch_group;

CV_INLINE cv_cvec cv_line_load(const float *from)
{
    return cv_cvec_of(cv_load(from), cv_load(from + CV_LANES));
}

CV_INLINE void cv_line_store(float *to, cv_cvec z)
{
    cv_store(to, z.re);
    cv_store(to + CV_LANES, z.im);
}

#endif
