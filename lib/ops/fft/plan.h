/* The plan of an FFT: its axes, and for each the passes of passes.h with their tables. It follows from the shape alone.
 * The axes are transformed from the last to the first, whatever their order in memory. */
#ifndef CV_OPS_FFT_PLAN_H
#define CV_OPS_FFT_PLAN_H

#include "base/error.h"
#include "ops/fft/fft.h"
#include "ops/fft/passes.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A sample as (outer, length, inner), in complex numbers. */
typedef struct {
    int64_t outer, inner;
    cv_fft_line line;
} cv_fft_axis;

typedef struct {
    size_t bytes; /* with the tables, which follow it */
    bool is_inverse;
    int64_t elements; /* of a sample */
    int axis_count;
    cv_fft_axis axes[CV_MAX_AXES];
} cv_fft_plan;

/* One block, tables included, for `free`. */
cv_fft_plan *cv_fft_plan_create(const cv_fft *op, const cv_type *type, cv_error *err);

#ifdef __cplusplus
}
#endif

#endif
