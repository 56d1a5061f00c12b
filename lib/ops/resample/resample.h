/* The primitives that move or blend the entries along one axis. Their attributes are a cv_along.
 *
 *   resample (x, table)   out[i] = the sum of weight x[index] over row i of the table
 *   shift (x, amount)     out[(i + amount) mod length] = x[i], with each sample's own amount
 *   concat (a, b)         `in` is a's length, and `out` that of both */
#ifndef CV_OPS_RESAMPLE_RESAMPLE_H
#define CV_OPS_RESAMPLE_RESAMPLE_H

#include "ops/resample/along.h"

/* A row of a resampling table ends early with this index. */
enum { CV_NO_TAP = -1 };

typedef struct {
    int32_t index;
    float weight;
} cv_tap;

extern const cv_op_def cv_resample_op, cv_shift_op, cv_concat_op;

/* `table`, from cv_graph_alloc, has `taps` entries for each of the `length` results. */
cv_value cv_op_resample(cv_graph *g, cv_value x, int axis, int64_t length, int64_t taps, const cv_tap *table);
/* Entry i of the result is entry (start + stride i) mod n of x. */
cv_value cv_op_cycle(cv_graph *g, cv_value x, int axis, int64_t length, int64_t start, int64_t stride);
/* Rolls each sample by its own amount, a whole number. */
cv_value cv_op_shift(cv_graph *g, cv_value x, int axis, cv_value amount);
cv_value cv_op_concat(cv_graph *g, cv_value a, cv_value b, int axis);

#endif
