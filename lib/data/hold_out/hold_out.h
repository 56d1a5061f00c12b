/* Holding one split out of another. */
#ifndef CV_DATA_HOLD_OUT_HOLD_OUT_H
#define CV_DATA_HOLD_OUT_HOLD_OUT_H

#include "base/memory.h"
#include "data/split/spec.h"
#include "data/split/split.h"

/* A fraction is of the whole as it was before anything left it. */
typedef struct {
    int64_t samples;      /* that it had then */
    double share_of_time; /* that has been taken from its end since */
} cv_hold_out_history;

/* Moves samples from `whole` to `part`, which has only its name and its `spec` so far. Both splits' samples stay in the
 * order of the files. */
bool cv_split_hold_out(cv_split *part, const cv_hold_out_spec *how, cv_split *whole, cv_hold_out_history *history,
                       cv_arena *arena, cv_error *err);

#endif
