/* The rows of a generated split. */
#ifndef CV_DATA_SPLIT_GENERATE_H
#define CV_DATA_SPLIT_GENERATE_H

#include "base/memory.h"
#include "data/split/split.h"

/* Every source of the split must have a place. */
void cv_split_generate(const cv_split *split, int64_t row, float *const places[CV_MAX_SOURCES]);

/* For timing: generates as many rows as fit in a few megabytes, which then stand in for all the rows, in turn. It
 * leaves a split of files alone. */
bool cv_split_draw_beforehand(cv_split *split, cv_arena *arena, cv_error *err);

#endif
