/* A call of a convolution or of one of its gradients, as the CPU's kernels see it.
 *
 * The input's gradient is a convolution too: of dy, with the weight conjugated and its channels transposed. That is
 * the adjoint pass, whose "input" is dy and whose "output" is dx. A linear layer is a convolution of one tap, so the
 * three forms of `gemm` are passes as well. */
#ifndef CV_OPS_CONV_PASS_H
#define CV_OPS_CONV_PASS_H

#include "device/cpu/kernel.h"
#include "ops/conv/window.h"

typedef struct {
    cv_window window;
    int64_t parts; /* floats in a number */
    int64_t taps;
    bool is_adjoint;
    int64_t inputs, outputs; /* channels of the pass, in one group */
    bool convolves, gives_weight_gradient;
} cv_conv_pass;

/* A call that gives only the weight's gradient has the forward pass. */
cv_conv_pass cv_conv_pass_of(const cv_call *call);
/* The adjoint pass of a forward one. */
cv_conv_pass cv_conv_adjoint_of(cv_conv_pass forward);

/* Where the taps from an input channel to an output channel begin in the weight, in elements. */
static inline int64_t cv_conv_taps_at(const cv_conv_pass *pass, int64_t group, int64_t input, int64_t output)
{
    if (pass->is_adjoint)
        return ((group * pass->inputs + input) * pass->outputs + output) * pass->taps;
    return ((group * pass->outputs + output) * pass->inputs + input) * pass->taps;
}

/* A tile's operands by their roles. Those that the call lacks are NULL. */
typedef struct {
    const float *input, *weight, *bias;
    float *output;
    const float *x, *dy;
    float *weight_gradient;
} cv_conv_operands;

cv_conv_operands cv_conv_operands_of(const cv_call *call, const cv_tile *tile);

#endif
