/* Complex convolutions of 3 or 3 x 3 taps and stride 1, and their gradients, by Winograd's F(4, 3) along each axis.
 * Read winograd_transforms.h first: it derives A, G and B^T.
 *
 * Two dimensions. A patch is 4 x 4 outputs Y, from 6 x 6 inputs D and 3 x 3 taps W. Its correlation is one of 3 taps
 * down the image, in which each "number" is a row and each "multiplication" is a correlation of 3 taps across. The
 * transforms only add and scale, so they serve for rows as for numbers. Using F(4, 3) for both gives
 *
 *     Y = A^T [(G W G^T) * (B^T D B)] A
 *
 * where a matrix on the left works down the columns, and its transpose on the right along the rows.
 *
 * Channels. The last transform is linear, so the sum over input channels is taken before it. At each of the 6 or 36
 * points that makes a complex matrix product, (patches, inputs) by (inputs, outputs), which takes three real ones, as
 * in product_3m.h. For each pair of channels, 4 x 4 outputs then cost 3 x 36 = 108 real multiplications where the
 * direct way costs 4 x 9 x 16 = 576, and 4 outputs in a line 18 for 48.
 *
 * The passes, along one axis, and with the padding left out:
 *
 *   forward           y[j]  = sum over k of w[k] x[j + k]
 *                     y     = A^T [(G w) * (B^T x)]
 *
 *   input gradient    dx[j] = sum over k of conj(w[2 - k]) dy[j + k - 2]
 *                     This is the forward pass on dy, with the weight flipped, conjugated and transposed in its
 *                     channels, and a padding of 2 - pad. It is the adjoint pass: its "input" is dy.
 *
 *   weight gradient   dw[k] = sum over j of dy[j] conj(x[j + k]), the conjugate of the G^T formula with h = conj dy:
 *                     dw    = conj G^T [sum over patches of (A conj dy) * (B^T x)]
 *                     The sum over patches is again a matrix product at each point, and G^T is applied only once.
 *
 *   both gradients    dw[2 - k] = sum over j of conj(x[j]) dy[j + k - 2], so x and dy can change places:
 *                     dw    = G^T [sum over patches of (A conj x) * (B^T dy)], flipped and transposed
 *                     This shares B^T dy with the input's gradient.
 *
 * The order of work. The transform down the columns turns a row of patches into 6 "lines", one for each point, and
 * serves the columns that neighbours share once. Each line is then a one-dimensional convolution of its own, small
 * enough to stay near the first cache. The transform along it gives 6 points of 3 "planes", which are real matrices.
 *
 *     image --B^T down--> lines --B^T across--> planes --products--> planes --A^T across--> lines --A^T down--> image
 *        winograd_lines.c      |                   winograd_products.c                    |     winograd_lines.c
 *
 * A one-dimensional convolution has one line, which is just a copy. */
#ifndef CV_OPS_CONV_CPU_WINOGRAD_PASS_H
#define CV_OPS_CONV_CPU_WINOGRAD_PASS_H

#include "device/cpu/kernel.h"
#include "device/cpu/simd/product_3m.h"
#include "ops/conv/cpu/winograd_transforms.h"

enum {
    CV_GROUP_PATCHES = 18,                              /* the most that are transformed together */
    CV_LINE_PLANES = CV_WINOGRAD_POINTS * CV_3M_PLANES, /* real products for one line */
    CV_PATCH_OVERLAP = CV_WINOGRAD_TAPS - 1,            /* columns of inputs that neighbours share */
    CV_CVEC_FLOATS = 2 * CV_LANES,                      /* in a line: a vector of real parts, then one of imaginary */
};

/* One side of a pass. */
typedef struct {
    int64_t height, width, channels;
    int64_t padded_channels; /* in whole vectors */

    /* In floats. A line goes by column, vector of channels and part; a plane by patch and channel. Each has a cache
     * line added, so that lines and planes fall in different cache sets. */
    int64_t line_stride, plane_stride;
} cv_winograd_image;

typedef struct {
    cv_winograd_image in, out;
    bool is_adjoint; /* `in` is dy, and `out` is x or dx */
    int64_t pad_top, pad_left;
    int64_t patches_across, patches_in_sample;
    int64_t lines; /* 1 or 6 */
    int64_t taps;  /* 3 or 9 */

    /* In floats. The transformed weight, and the sums that give its gradient, go by line, plane, vector of output
     * channels, and input channel. */
    int64_t weight_plane_stride;
} cv_winograd;

/* Patches that lie side by side in one sample. */
typedef struct {
    int64_t sample, y, x; /* of the first output pixel */
    int64_t first_patch;  /* its place in the group */
    int64_t patches;
} cv_patch_run;

/* Patches that share a set of lines. There, patch p has its outputs from column 4 p on, and its inputs from
 * `input_columns[p]` on, since each run has two more columns of inputs than of outputs. */
typedef struct {
    int64_t patches, run_count;
    cv_patch_run runs[CV_GROUP_PATCHES];
    int64_t input_columns[CV_GROUP_PATCHES];
} cv_patch_group;

/* Floats in one column of a line. */
CV_INLINE int64_t cv_line_column_floats(const cv_winograd_image *image)
{
    return 2 * image->padded_channels;
}

CV_INLINE cv_cvec cv_line_load(const float *from)
{
    return (cv_cvec){cv_load(from), cv_load(from + CV_LANES)};
}

CV_INLINE void cv_line_store(float *to, cv_cvec z)
{
    cv_store(to, z.re);
    cv_store(to + CV_LANES, z.im);
}

#endif
