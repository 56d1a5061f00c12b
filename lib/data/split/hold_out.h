/* Holding one split out of another. */
#ifndef CV_DATA_SPLIT_HOLD_OUT_H
#define CV_DATA_SPLIT_HOLD_OUT_H

#include "base/memory.h"
#include "data/split/spec.h"
#include "data/split/split.h"

/* Moves samples from `whole` to `part`, which has only its name and its `spec` so far. The fraction is of `total`: the
 * size of the whole before anything left it. Both splits' samples stay in the order of the files. */
bool cv_split_hold_out(cv_split *part, const cv_hold_out_spec *how, cv_split *whole, int64_t total, cv_arena *arena,
                       cv_error *err);

#endif
