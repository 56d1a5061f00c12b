/* Graphs as text, for those who work on the compiler. A line reads like
 *
 *   %7 complex rows (4, 6, 6) channels-last = conv(%5, 0.weight, 0.bias) */
#ifndef CV_IR_PRINT_H
#define CV_IR_PRINT_H

#include "ir/op.h"

#include <stdio.h>

/* The name of an op, or of the function that these attributes choose, as in "map_tanh". */
cv_short_text cv_op_name(const cv_op_def *op, int function);
int cv_op_function(const cv_op_def *op, const void *attributes);

void cv_node_print(const cv_graph *g, const cv_node *node, FILE *out);
void cv_graph_print(const cv_graph *g, FILE *out);

#endif
