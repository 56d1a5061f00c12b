/* Pooling. The attributes are a cv_window.
 *
 *   pool (x)                   the mean over a window, padding included
 *   pool_grad (dy)
 *   max_pool (x)               the first largest, by modulus if complex; a second output has its tap, as a float
 *   max_pool_grad (dy, taps) */
#ifndef CV_OPS_POOL_POOL_H
#define CV_OPS_POOL_POOL_H

#include "ir/op.h"
#include "ops/conv/window.h"

extern const cv_op_def cv_pool_op, cv_pool_grad_op, cv_max_pool_op, cv_max_pool_grad_op;

cv_value cv_op_avg_pool(cv_graph *g, cv_value x, const cv_window *window);
cv_value cv_op_max_pool(cv_graph *g, cv_value x, const cv_window *window);

#endif
