/* Reading a cutter's rows, each of which is a box of its array. */
#ifndef CV_DATA_SOURCE_BOX_H
#define CV_DATA_SOURCE_BOX_H

#include "data/source/cutter.h"

/* `count` rows from `first`, one after another. Their values may be NaN or infinite. */
bool cv_cutter_read(cv_cutter *cutter, int64_t first, int64_t count, float *out, cv_error *err);

/* The same, but a value that is not finite is refused. */
bool cv_cutter_read_finite(cv_cutter *cutter, int64_t first, int64_t count, float *out, cv_error *err);

/* At full scale, the whole numbers of n bits run from -1 to just below 1, and floats stay as they are. */
void cv_cut_apply_scale(const cv_cut *cut, const cv_traits *traits, float *values, int64_t count);

#endif
