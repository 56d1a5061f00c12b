/* Convolution, which as in PyTorch is a cross-correlation. The attributes are a cv_window. Weights are shared, in
 * PyTorch's shapes, and of the input's type.
 *
 *   conv (x, weight, bias if any)
 *   conv_input_grad (dy, weight)
 *   conv_weight_grad (x, dy)       partial
 *   conv_grads (dy, weight, x)     the two before, fused; on complex values */
#ifndef CV_OPS_CONV_CONV_H
#define CV_OPS_CONV_CONV_H

#include "ir/op.h"
#include "ops/conv/window.h"

extern const cv_op_def cv_conv_op, cv_conv_input_grad_op, cv_conv_weight_grad_op, cv_conv_grads_op;

/* `bias` may be NULL. */
cv_value cv_op_conv(cv_graph *g, cv_value x, cv_value weight, cv_value bias, const cv_window *window);
/* `window` is that of the convolution that goes from the result to x. */
cv_value cv_op_conv_transpose(cv_graph *g, cv_value x, cv_value weight, const cv_window *window);

#endif
