/* Complex convolutions of 3 or 3 x 3 taps and stride 1, and their gradients, by Winograd's F(4, 3) along each axis. At
 * each of its 6 or 36 points there is a complex matrix product, which takes three real ones. For each pair of channels,
 * 4 x 4 outputs then cost 108 multiplications where the direct way costs 576, and 4 outputs in a line 18 for 48.
 *
 *   forward           y  = A^T [(B^T x) (G w)]
 *   input gradient    the same on dy, with the weight flipped, transposed and conjugated
 *   weight gradient   dw = conj G^T [sum over patches of (B^T x) (A conj dy)]
 *
 * The transform down the columns turns a row of patches into 6 lines, and serves the columns that neighbours share
 * once. Each line is then a one-dimensional convolution of its own, small enough to stay near the first cache. */
#ifndef CV_WINOGRAD_H
#define CV_WINOGRAD_H

#include "backend/cpu/kernels/ahead.h"
#include "backend/cpu/kernels/kernels.h"
#include "backend/cpu/kernels/triple.h"
#include "backend/cpu/kernels/winograd_transforms.h"

enum {
    CV_PATCHES = 18,    /* in a batch */
    CV_PLANES = 6 * 3,  /* real products for one line */
    CV_CACHE_LINE = 16, /* floats added to a stride, so that lines and planes fall in different cache sets */
};

typedef struct {
    int64_t height, width, channels;
    int64_t padded; /* the channels in whole vectors */
    /* Strides in floats. A line goes by column, vector of channels and part; a plane by patch and channel. */
    int64_t line, plane;
} cv_image;

typedef struct {
    cv_image in, out;
    int64_t pad_top, pad_left, patches_across, patches_in_sample;
    int64_t lines, taps;
} cv_winograd;

static inline cv_image cv_image_of(const int64_t size[3], int64_t channels)
{
    int64_t padded = cv_round_up(channels, CV_LANES);
    return (cv_image){size[1],
                      size[2],
                      channels,
                      padded,
                      padded * 2 * 6 * CV_PATCHES + CV_CACHE_LINE,
                      padded * CV_PATCHES + CV_CACHE_LINE};
}

static inline cv_winograd cv_winograd_of(const cv_op *op)
{
    const cv_window *w = &op->window;
    cv_image x = cv_image_of(w->in, w->in_channels), y = cv_image_of(w->out, w->out_channels);
    cv_winograd g = {x, y, w->pad[1], w->pad[2]};
    if (op->kind == CV_OP_CONV_INPUT_GRAD) g = (cv_winograd){y, x, w->kernel[1] - 1 - w->pad[1], 2 - w->pad[2]};
    g.lines = w->rank == 1 ? 1 : 6;
    g.taps = cv_volume(w->kernel);
    g.patches_across = cv_ceil_div(g.out.width, 4);
    g.patches_in_sample = g.patches_across * cv_ceil_div(g.out.height, 4);
    return g;
}

static inline bool cv_winograd_accepts(const cv_call *call)
{
    /* Beyond this the transformed weight, 12 times the size, costs more than it saves. */
    enum { MAX_CHANNEL_PAIRS = 16384 };
    const cv_window *w = &call->op.window;
    bool fits = call->in[0].type.dtype == CV_C64 && w->rank <= 2 && w->groups == 1;
    for (int axis = 3 - w->rank; axis < 3; axis++)
        fits = fits && w->kernel[axis] == 3 && w->stride[axis] == 1 && w->dilation[axis] == 1;
    return fits && w->in_channels * w->out_channels <= MAX_CHANNEL_PAIRS;
}

/* Floats for an image's lines, followed by the planes of one of them. */
static inline int64_t cv_winograd_room(const cv_winograd *g, const cv_image *image)
{
    return g->lines * image->line + CV_PLANES * image->plane;
}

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

static inline void cv_take_patches(const cv_winograd *g, int64_t first, int64_t total, cv_patch_batch *batch)
{
    batch->patches = cv_ceil_div(total - first, cv_ceil_div(total - first, CV_PATCHES));
    batch->run_count = 0;
    for (int64_t patch = 0; patch < batch->patches; batch->run_count++) {
        int64_t within = (first + patch) % g->patches_in_sample, across = within % g->patches_across;
        int64_t count = cv_min(g->patches_across - across, batch->patches - patch);
        batch->runs[batch->run_count] = (cv_patch_run){(first + patch) / g->patches_in_sample,
                                                       within / g->patches_across * 4, 4 * across, patch, count};
        for (; count > 0; count--, patch++) batch->columns[patch] = 4 * patch + 2 * batch->run_count;
    }
}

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

/* The products of one line. Strides are in floats. */
typedef struct {
    cv_block_walk walk;
    int64_t rows, columns; /* of each result, which goes by vector of columns and then by row */
    int64_t left_plane, right_plane, result_plane, result_vector;
    bool adds;
    cv_ahead *ahead;
} cv_plane_products;

CV_INLINE void cv_store_column(const cv_block *block, int height, int64_t vector, float *to, bool adds)
{
    CV_UNROLL
    for (int row = 0; row < height; row++, to += CV_LANES) {
        cv_vec value = block->at[row][vector];
        if (adds) value += cv_load(to);
        cv_store(to, value);
    }
}

CV_INLINE void cv_multiply_plane_block(int height, int vectors, const cv_plane_products *p, const float *left,
                                       const float *right, float *results)
{
    for (int plane = 0; plane < CV_PLANES;
         plane++, left += p->left_plane, right += p->right_plane, results += p->result_plane) {
        cv_block sum = {0};
        cv_fetch_ahead(p->ahead, 4);
        cv_block_multiply(&sum, height, vectors, left, right, &p->walk);
        CV_UNROLL
        for (int64_t v = 0; v < vectors; v++)
            if (p->adds)
                cv_store_column(&sum, height, v, results + v * p->result_vector, true);
            else
                cv_store_column(&sum, height, v, results + v * p->result_vector, false);
    }
}

/* Inlined, so that each caller's constant strides become offsets. */
CV_INLINE void cv_multiply_planes(const cv_plane_products p, const float *left, const float *right, float *results)
{
    for (int64_t j = 0; j < p.columns; j += (int64_t)CV_BLOCK_VECTORS * CV_LANES)
        for (int64_t row = 0, height; row < p.rows; row += height) {
            const float *a = left + row * p.walk.left_row, *b = right + j / CV_LANES * p.walk.right_vector;
            float *c = results + row * CV_LANES + j / CV_LANES * p.result_vector;
            height = cv_block_height(p.rows - row);
            if (p.columns - j > CV_LANES) {
                CV_WITH_HEIGHT(height, cv_multiply_plane_block, 2, &p, a, b, c)
            } else {
                CV_WITH_HEIGHT(height, cv_multiply_plane_block, 1, &p, a, b, c)
            }
        }
}

#endif
