/* The shape of a direct convolution, which any window can take. plain/direct.c has its arithmetic.
 *
 * An output is a sum over its terms: the taps that reach it, and for each the input channels of its group. In the
 * adjoint of a strided convolution, neighbouring outputs are reached by different taps. So its outputs fall into
 * phases, each of which is a convolution of stride 1 with some of the taps. With 3 taps, stride 2 and no padding:
 *
 *     phase 0    dx[2 j]     = conj(w[2]) dy[j - 1] + conj(w[0]) dy[j]
 *     phase 1    dx[2 j + 1] = conj(w[1]) dy[j]
 *
 * The forward pass has one phase. */
#ifndef CV_OPS_CONV_DIRECT_PASS_H
#define CV_OPS_CONV_DIRECT_PASS_H

#include "device/chunking.h"
#include "ops/conv/pass.h"
#include "ops/conv/product_forms.h"

/* The most terms in a chain: of an output's sum, and of the sum over pixels in a weight's gradient. */
enum { CV_DIRECT_CHUNK = 256 };

/* Along one axis, the phase's output j is at out_first + j out_step. Its term u multiplies
 *
 *     the input at   in_first + j in_step + u in_dilation,   which is 0 outside the image,
 *     by the tap     tap_first + u tap_step. */
typedef struct {
    int64_t in_size, out_size; /* of the images */
    int64_t outputs, out_first, out_step;
    int64_t in_first, in_step, in_dilation;
    int64_t taps, tap_first, tap_step;
} cv_phase_axis;

static inline int64_t cv_input_along(const cv_phase_axis *axis, int64_t output, int64_t tap)
{
    return axis->in_first + output * axis->in_step + tap * axis->in_dilation;
}

typedef struct {
    cv_phase_axis axis[CV_WINDOW_AXES];
    int64_t outputs, taps; /* over all axes, with the last running fastest */
} cv_conv_phase;

int64_t cv_conv_phase_count(const cv_conv_pass *pass);
cv_conv_phase cv_conv_phase_at(const cv_conv_pass *pass, int64_t index);
/* The phase that takes each of so many pixels as it is. */
cv_conv_phase cv_conv_phase_of_pixels(int64_t pixels);

/* A phase's tap, as it is numbered in the weight. */
int64_t cv_phase_tap_in_weight(const cv_conv_pass *pass, const cv_conv_phase *phase, int64_t tap);

/* Both number a phase's outputs through the samples, and give a pixel that is numbered through them too. */
enum { CV_IN_THE_PADDING = -1 };
int64_t cv_phase_input_pixel(const cv_conv_phase *phase, int64_t output, int64_t tap);
int64_t cv_phase_output_pixel(const cv_conv_phase *phase, int64_t output);

/* Whether each output has one tap, on the pixel at its own place, as in a linear layer. */
bool cv_conv_is_pointwise(const cv_conv_pass *pass);

cv_product_form cv_direct_form(const cv_conv_pass *pass);
/* Of the weight's gradient, whose terms are the pixels of dy. */
cv_chunking cv_direct_chunking(const cv_conv_pass *pass);

#endif
