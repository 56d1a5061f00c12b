/* Reverse-mode differentiation of a laid-out graph. */
#ifndef CV_COMPILE_DIFFERENTIATE_H
#define CV_COMPILE_DIFFERENTIATE_H

#include "ir/op.h"

/* Appends the nodes that add, to the gradient of each trained tensor, that of the sum of `objective`. Sets the flag in
 * `gets_gradient` of each tensor that it reaches. Both lists go by the graph's number for a tensor. */
void cv_differentiate(cv_graph *g, cv_value objective, const bool *is_trained, bool *gets_gradient);

#endif
