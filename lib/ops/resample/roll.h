/* The primitive that rolls any of a sample's axes and scales it, in one pass. A centred FFT has one on each side. */
#ifndef CV_OPS_RESAMPLE_ROLL_H
#define CV_OPS_RESAMPLE_ROLL_H

#include "ir/op.h"
#include "math/formula.h"

/* out[(i + shift) mod size] = scale x[i], along each axis. The axes are those of memory, outermost first, and the last
 * is counted in floats. Each shift is from 0 to below its size. */
typedef struct {
    int ndim;
    int64_t size[CV_MAX_AXES], shift[CV_MAX_AXES];
    float scale;
} cv_roll;

extern const cv_op_def cv_roll_op;

/* `shifts` has a whole number of either sign for each axis of x. */
cv_value cv_op_roll(cv_graph *g, cv_value x, const int64_t *shifts, double scale);

/* The rest is for any back end's compiler. */

/* Adding 0 makes a negative zero positive, as resampling does, so that a roll has the same bits by either way. */
CV_FORMULA float cv_roll_scaled(float x, float scale)
{
    return x * scale + 0.0f;
}

#endif
