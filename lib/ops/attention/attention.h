/* Self-attention between its two projections. The scores of all pairs of tokens are never stored.
 *
 *   attention (projected)                        the result (T, F), and two numbers for each head and token
 *   attention_grad (projected, result, kept, dy)
 *
 * `projected` is real, of shape (T, 3 F). formulas.h has the arithmetic. */
#ifndef CV_OPS_ATTENTION_ATTENTION_H
#define CV_OPS_ATTENTION_ATTENTION_H

#include "ir/op.h"
#include "ops/attention/formulas.h"

extern const cv_op_def cv_attention_op, cv_attention_grad_op;

/* softmax(scale Q K^T) V in each head. */
cv_value cv_op_attention(cv_graph *g, cv_value projected, int64_t heads, double scale);

#endif
