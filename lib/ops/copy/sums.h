/* Sums, within a sample or over the whole batch. Each is laid out as one reduce. */
#ifndef CV_OPS_COPY_SUMS_H
#define CV_OPS_COPY_SUMS_H

#include "ir/op.h"

#define CV_ALL_AXES (~0u)

/* Over the axes whose bits are set, which stay with length 1. */
cv_value cv_op_sum(cv_graph *g, cv_value x, unsigned axes);

/* The next three add up the samples of the global batch, and give a shared value. */

/* Of the shape and type of a sample. */
cv_value cv_op_batch_sum(cv_graph *g, cv_value x);
/* All elements of a real value, as one double, for the log or the optimiser to read. Elementwise ops take no doubles.
 */
cv_value cv_op_total(cv_graph *g, cv_value x);
/* The same for each channel. */
cv_value cv_op_channel_totals(cv_graph *g, cv_value x);

/* For an adjoint: the sum over a slice's samples and their pixels, for each channel. It is partial. */
cv_value cv_op_channel_sums(cv_graph *g, cv_value x);

#endif
