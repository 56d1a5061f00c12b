/* Settles which forward values the backward pass keeps, and which it makes again. */
#ifndef CV_COMPILE_RECOMPUTE_H
#define CV_COMPILE_RECOMPUTE_H

#include "ir/op.h"

/* Replaces each cv_op_allow_recompute by the value itself, or by a copy of the nodes that made it. */
void cv_recompute(cv_graph *g);

#endif
