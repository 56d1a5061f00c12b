/* Reading a cutter's rows, each of which is a box of its array. */
#ifndef CV_DATA_SOURCE_BOX_H
#define CV_DATA_SOURCE_BOX_H

#include "data/source/cutter.h"

/* `count` rows from `first`, one after another. Their values may be NaN or infinite. */
bool cv_cutter_read(cv_cutter *cutter, int64_t first, int64_t count, float *out, cv_error *err);

/* The same, but a value that is not finite is refused. */
bool cv_cutter_read_finite(cv_cutter *cutter, int64_t first, int64_t count, float *out, cv_error *err);

#endif
