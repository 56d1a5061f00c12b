/* The primitives by number, and a count of all that a back end must be able to do. */
#ifndef CV_OPS_REGISTRY_H
#define CV_OPS_REGISTRY_H

#include "ir/op.h"
#include "ops/list.h"

/* NULL at CV_OP_NONE. */
extern const cv_op_def *const cv_primitives[CV_OP_COUNT];

/* A duty is a primitive that is not fused or, where one stands for several functions, each of those. Duties are
 * numbered from 0. */
int cv_duty_count(void);
int cv_duty_of(const cv_op_def *op, const void *attributes);
cv_short_text cv_duty_name(int duty);

#endif
