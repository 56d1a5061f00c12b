/* Complex convolutions and their gradients, by Winograd's F(4, 3) along the last axis, or the last two.
 * Read winograd_transforms.h first: it derives A, G and B^T. plain/winograd.c has the arithmetic.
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
 * in product_forms.h. For each pair of channels, 4 x 4 outputs then cost 3 x 36 = 108 real multiplications where the
 * direct way costs 4 x 9 x 16 = 576, and 4 outputs in a line 18 for 48.
 *
 * Other windows. Any convolution is a sum of such ones, each on a *view* of the input: the same image, shifted, and
 * taken at every stride-th pixel. Views count as further input channels. With 7 taps and stride 2:
 *
 *     y[j] =  w0 x[2 j]     + w2 x[2 j + 2] + w4 x[2 j + 4]       view 0: x[0], x[2], ...
 *           + w1 x[2 j + 1] + w3 x[2 j + 3] + w5 x[2 j + 5]       view 1: x[1], x[3], ...
 *           + w6 x[2 j + 6] + 0 x[2 j + 8]  + 0 x[2 j + 10]       view 2: x[6], x[8], ...
 *
 * Along an axis that is not transformed, each tap has a view. A dilation of d makes d subgrids, each of every d-th
 * pixel, which are convolved apart.
 *
 * Folding. Where only the last axis is transformed, a long kernel can be folded into 3 x 3 taps. With j = 3 c + r and
 * k = 3 u + v,
 *
 *     y[3 c + r] = sum over u and v of w[3 u + v] x[3 (c + u) + (r + v)]
 *
 * is a correlation of an image whose column c is x[3 c], x[3 c + 1], and so on. Only its first 3 rows are wanted, which
 * read 5 of the input's, and the point at infinity serves only the fourth. So 12 outputs of 9 taps take 5 x 6 points,
 * where three views would take 54.
 *
 * The passes, along one axis, and with the padding left out:
 *
 *   forward           y[j]  = sum over k of w[k] x[j + k]
 *                     y     = A^T [(G w) * (B^T x)]
 *
 *   input gradient    dx[j] = sum over k of conj(w[2 - k]) dy[j + k - 2]
 *                     This is the adjoint pass. With a stride, the phases of dx are views too, and count as further
 *                     output channels.
 *
 *   weight gradient   dw[2 - k] = sum over j of conj(x[j]) dy[j + k - 2], which is the G^T formula with h = conj x:
 *                     dw    = G^T [sum over patches of (A conj x) * (B^T dy)], flipped
 *                     The sum over patches is again a matrix product at each point. It has the patches of the adjoint
 *                     pass, and shares B^T dy with it. */
#ifndef CV_OPS_CONV_WINOGRAD_PASS_H
#define CV_OPS_CONV_WINOGRAD_PASS_H

#include "device/chunking.h"
#include "ops/conv/pass.h"

/* One side of a pass, along one axis. In a subgrid, pixel j of a view is at  subgrid + origin of the view + j step. */
typedef struct {
    int64_t size; /* of the image */
    int64_t views, step;
    int64_t width;     /* of a patch: 6 inputs or 4 outputs, or 1 where there is no transform */
    int64_t fold_step; /* if the axis is folded: from one row of a column to the next */
} cv_winograd_side;

enum { CV_FOLDED_OUTPUTS = 3, CV_FOLDED_LINES = 5 }; /* rows of a folded patch; it has as many of inputs as lines */

typedef struct {
    cv_winograd_side in, out;
    int64_t taps; /* from one view to another: 3, 9 if it is folded, or 1 where there is no transform */
    int64_t subgrids, patches_in_subgrid;
    int64_t kernel, stride, dilation, pad; /* the window's */
    bool is_adjoint;
} cv_winograd_axis;

enum { CV_DEEP, CV_DOWN, CV_ACROSS };

/* Views, patches and taps are numbered over all three axes, with the last running fastest. */
typedef struct {
    cv_conv_pass pass;
    cv_winograd_axis axis[CV_WINDOW_AXES];
    int64_t in_views, out_views;
    int64_t patches; /* in a sample */
    int64_t lines;   /* points down a patch: 6, 5 or 1 */
    int64_t taps;    /* from one view to another: 9 or 3 */
} cv_winograd;

static inline bool cv_winograd_is_folded(const cv_winograd *w)
{
    return w->lines == CV_FOLDED_LINES;
}

/* Of a patch. */
static inline int64_t cv_winograd_rows(const cv_winograd *w, bool of_input)
{
    if (of_input)
        return w->lines;
    return cv_winograd_is_folded(w) ? CV_FOLDED_OUTPUTS : w->axis[CV_DOWN].out.width;
}

/* Whether this is the call's algorithm. */
bool cv_takes_winograd(const cv_call *call);
cv_winograd cv_winograd_of(const cv_call *call);

/* Where a patch or a view begins, along each axis. The first pixel of a patch in a view is at their sum. */
typedef struct {
    int64_t at[CV_WINDOW_AXES];
} cv_corner;

void cv_winograd_patch_corners(const cv_winograd *w, int64_t patch, cv_corner *in, cv_corner *out);
cv_corner cv_winograd_view_corner(const cv_winograd *w, bool of_input, int64_t view);

/* Which of the weight's taps is this one of those from a view to another. */
enum { CV_NO_SUCH_TAP = -1 };
int64_t cv_winograd_tap(const cv_winograd *w, int64_t in_view, int64_t out_view, int64_t tap);

/* Of the weight's gradient, whose terms are patches. */
cv_chunking cv_winograd_chunking(const cv_winograd *w);

#endif
