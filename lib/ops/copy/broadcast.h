/* Repeating a value, and asking for a layout. */
#ifndef CV_OPS_COPY_BROADCAST_H
#define CV_OPS_COPY_BROADCAST_H

#include "ir/op.h"

typedef enum {
    CV_SAME_LAYOUT, /* as the input has */
    CV_ROW_MAJOR,
    CV_CHANNELS_LAST,
} cv_memory_format;

/* The shape that both can be repeated to, if there is one. */
bool cv_broadcast_shapes(cv_shape a, cv_shape b, cv_shape *both);

/* Shapes line up at their last axes, and an axis of length 1 is repeated, as in NumPy. */
cv_value cv_op_broadcast(cv_graph *g, cv_value x, cv_shape shape, cv_memory_format layout);
/* A shared value as one for each sample. */
cv_value cv_op_for_each_sample(cv_graph *g, cv_value x);
/* In a logical graph: the shared value that x was made from in that way, or else x. */
cv_value cv_shared_origin(cv_value x);
/* Likewise the one shared number that x only repeats, or else x. */
cv_value cv_repeated_number(cv_value x);

/* Every op lays out its own inputs, so these are never needed for a right result. They say where a change of layout is
 * cheapest, or let several readers share one. */
cv_value cv_op_row_major(cv_graph *g, cv_value x);
cv_value cv_op_channels_last(cv_graph *g, cv_value x);

/* The usual ways to lay out a primitive, for its row. With the first, all operands are row-major. With the second, the
 * first input and the results of its scope are channels-last, and the rest are row-major. */
cv_value cv_lay_out_row_major(cv_graph *g, const cv_node *node);
cv_value cv_lay_out_channels_last(cv_graph *g, const cv_node *node);

#endif
