/* Whitening within a sample, for group norm and layer norm.
 *
 *   standardize (x)            whitens each group of each sample
 *   standardize_grad (x, dy) */
#ifndef CV_OPS_NORM_STANDARDIZE_H
#define CV_OPS_NORM_STANDARDIZE_H

#include "ir/op.h"

/* A sample as (pixels, groups, width), with `width` in floats. */
typedef struct {
    int64_t pixels, groups, width;
    double eps;
} cv_groups;

extern const cv_op_def cv_standardize_op, cv_standardize_grad_op;

/* Whitens each of `groups` runs of channels. */
cv_value cv_op_standardize_groups(cv_graph *g, cv_value x, int64_t groups, double eps);
/* Whitens each line of the last axis. */
cv_value cv_op_standardize_lines(cv_graph *g, cv_value x, double eps);

#endif
