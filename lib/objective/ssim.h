/* Structural similarity, for the loss and the metric. */
#ifndef CV_OBJECTIVE_SSIM_H
#define CV_OBJECTIVE_SSIM_H

#include "ir/op.h"

/* clang-format off */
#define CV_DATA_RANGE_ARG \
    {"data_range", CV_ARG_ANY, \
     .help = "An expression for the range of the moduli, one number for each sample; if left out, the target's largest, or under `per: group` the group's."}
/* clang-format on */

/* One number for each window. The target has the output's shape, and `data_range` may be NULL. */
cv_value cv_similarity(cv_graph *g, cv_value output, cv_value target, cv_value data_range);

#endif
