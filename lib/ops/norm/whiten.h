/* Batch normalisation. The activations are touched only by moments and by affine maps, forward and backward. All else
 * is arithmetic on a few shared numbers for each channel.
 *
 * These three primitives have a cv_lines as attributes. j runs along a line, and j' is the other part of the same
 * complex number; for real values the terms in j' are absent. Moments and coefficients are four lines long.
 *
 *   moments (x)                              the count, and the sums of x[j], x[j] x[j] and x[j] x[j']
 *   cross_moments (x, dy, coefficients)      the same of dy[j], dy[j] u[j] and dy[j] u[j'], where u = x - centre
 *   affine (x, coefficients, addend if any)  diagonal[j] u[j] + cross[j] u[j'] + shift[j]
 *
 * Moments are partial, and in double. */
#ifndef CV_OPS_NORM_WHITEN_H
#define CV_OPS_NORM_WHITEN_H

#include "ir/op.h"
#include "ops/lines.h"
#include "ops/norm/channel.h"

extern const cv_op_def cv_moments_op, cv_cross_moments_op, cv_affine_op, cv_channel_op;

/* The four lines of moments, over the global batch. */
cv_value cv_op_moments(cv_graph *g, cv_value x);

/* Statistics are each channel's mean and covariance. */
cv_value cv_op_batch_statistics(cv_graph *g, cv_value x);
cv_value cv_op_running_statistics(cv_graph *g, cv_value mean, cv_value variance);
/* Moves the two tensors towards the statistics. */
void cv_op_track_statistics(cv_graph *g, cv_value statistics, cv_value mean, cv_value variance, double momentum);

/* weight (V + eps I)^(-1/2) (x - mean) + bias */
cv_value cv_op_whiten(cv_graph *g, cv_value x, cv_value statistics, cv_value weight, cv_value bias, double eps);
/* weight x + bias for each channel, with tensors as for whitening. */
cv_value cv_op_channel_affine(cv_graph *g, cv_value x, cv_value weight, cv_value bias);

/* Of a node that centres each element and multiplies it by a matrix. */
double cv_whitening_flops(const cv_node *node);

#endif
