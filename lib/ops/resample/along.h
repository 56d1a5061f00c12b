/* What the ops that work along one axis share. */
#ifndef CV_OPS_RESAMPLE_ALONG_H
#define CV_OPS_RESAMPLE_ALONG_H

#include "ir/op.h"

/* A sample as (outer, length, inner), with a length of `in` going to one of `out`. */
typedef struct {
    int64_t outer, in, out;
    int64_t inner; /* in floats */
    int64_t taps;  /* in each row of a resampling table */
    int axis;
} cv_along;

/* How x lies in memory around an axis that is to get this length. */
cv_along cv_along_of(cv_value x, int axis, int64_t length);

/* Records a node whose result is its first input with another length along one axis. Until it is laid out, its
 * attributes need only `axis`, `out` and any `taps`. */
cv_value cv_record_along(cv_graph *g, cv_node node);
/* The `lay_out` of such a node. The result lies as the first input does. */
cv_value cv_lay_out_along(cv_graph *g, const cv_node *node);

#endif
