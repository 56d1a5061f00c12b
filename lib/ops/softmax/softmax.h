/* The primitives on real scores, which have a class along axis 0. The attributes are a cv_lines. */
#ifndef CV_OPS_SOFTMAX_SOFTMAX_H
#define CV_OPS_SOFTMAX_SOFTMAX_H

#include "ir/op.h"
#include "ops/lines.h"

extern const cv_op_def cv_log_softmax_op, cv_argmax_op;

cv_value cv_op_log_softmax(cv_graph *g, cv_value x);
/* The first largest, as a float. Axis 0 stays, with length 1. */
cv_value cv_op_argmax(cv_graph *g, cv_value x);

#endif
