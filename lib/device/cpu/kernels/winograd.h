/* Complex convolutions of 3 or 3 x 3 taps and stride 1, and their gradients, by Winograd's F(4, 3) along each axis. At
 * each of its 6 or 36 points there is a complex matrix product, which takes three real ones. For each pair of channels,
 * 4 x 4 outputs then cost 108 multiplications where the direct way costs 576, and 4 outputs in a line 18 for 48.
 *
 *   forward           y  = A^T [(B^T x) (G w)]
 *   input gradient    the same on dy, with the weight flipped, transposed and conjugated
 *   weight gradient   dw = conj G^T [sum over patches of (B^T x) (A conj dy)]
 *   both gradients    dw = G^T [sum over patches of (B^T dy) (A conj x)], flipped and transposed, so they share B^T dy
 *
 * The transform down the columns turns a row of patches into 6 lines, and serves the columns that neighbours share
 * once. Each line is then a one-dimensional convolution of its own, small enough to stay near the first cache. */
#ifndef CV_WINOGRAD_H
#define CV_WINOGRAD_H

#include "device/cpu/kernels/kernels.h"
#include "device/cpu/kernels/product_3m.h"
#include "device/cpu/kernels/winograd_transforms.h"

enum {
    CV_PATCHES = 18,   /* in a batch */
    CV_PLANES = 6 * 3, /* real products for one line */
};

typedef struct {
    int64_t height, width, channels;
    int64_t padded; /* the channels in whole vectors */
    /* Strides in floats. A line goes by column, vector of channels and part; a plane by patch and channel. Each has a
     * cache line added, so that lines and planes fall in different cache sets. */
    int64_t line, plane;
} cv_image;

typedef struct {
    cv_image in, out;
    int64_t pad_top, pad_left, patches_across, patches_in_sample;
    int64_t lines, taps;
    int64_t weight_plane; /* the weight and its sums go by line, plane, vector of output channels and input channel */
    bool is_adjoint;      /* the input is dy */
} cv_winograd;

/* Patches side by side, from the output pixel (y, x) on. */
typedef struct {
    int64_t sample, y, x, first, patches;
} cv_patch_run;

/* In the lines, a patch has its outputs from column 4 patch on, and its inputs from `columns[patch]` on. */
typedef struct {
    int64_t patches, run_count;
    cv_patch_run runs[CV_PATCHES];
    int64_t columns[CV_PATCHES];
} cv_patch_batch;

CV_INLINE cv_cvec cv_load_parts(const float *from)
{
    return (cv_cvec){cv_load(from), cv_load(from + CV_LANES)};
}

CV_INLINE void cv_store_parts(float *to, cv_cvec z)
{
    cv_store(to, z.re);
    cv_store(to + CV_LANES, z.im);
}

/* One point, from the results of its three real products. */
CV_INLINE cv_cvec cv_load_product(const float *from, int64_t plane)
{
    cv_vec shared = cv_load(from);
    return (cv_cvec){shared + cv_load(from + plane), shared + cv_load(from + 2 * plane)};
}

/* A batch's inputs to lines, by B^T, and the conjugates of its outputs, by A. Pixels outside the image are zero. */
void CV_FOR_ISA(cv_inputs_to_lines)(const cv_winograd *g, const cv_patch_batch *batch, const float *x, float *lines);
void CV_FOR_ISA(cv_outputs_to_lines)(const cv_winograd *g, const cv_patch_batch *batch, const float *dy, float *lines);
/* By A^T. `bias` may be NULL. */
void CV_FOR_ISA(cv_lines_to_outputs)(const cv_winograd *g, const cv_patch_batch *batch, const float *lines,
                                     const float *bias, float *y);
/* Along one line, to the planes of the products' left factor. */
void CV_FOR_ISA(cv_line_to_planes)(const cv_image *image, const int64_t *columns, int64_t patches, const float *line,
                                   float *planes);

/* From the planes of at most CV_BLOCK_ROWS patches and a line of the weight, to those patches' outputs in a line. */
void CV_FOR_ISA(cv_convolve_planes)(const cv_winograd *g, int64_t patches, const float *left, const float *weight,
                                    float *scratch, float *line, cv_prefetch_queue *ahead);
/* From the planes of a batch and its line of outputs, to a line of the sums. */
void CV_FOR_ISA(cv_sum_planes)(const cv_winograd *g, int64_t patches, const float *left, const float *line,
                               float *scratch, float *sums, bool adds, cv_prefetch_queue *ahead);

/* By G, for the input channels from `begin` up to `end`, and by G^T. */
void CV_FOR_ISA(cv_taps_to_points)(const cv_winograd *g, const float *weight, int64_t begin, int64_t end,
                                   float *points);
void CV_FOR_ISA(cv_points_to_taps)(const cv_winograd *g, const float *sums, float *weight);

#endif
