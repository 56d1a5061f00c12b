/* Checking a sample's labels against the classes that the model scores. */
#ifndef CV_DATA_SPLIT_LABELS_H
#define CV_DATA_SPLIT_LABELS_H

#include "data/split/split.h"

/* `y` is from this row of `where`: a file or a generator. Anything passes if the split has no classes. */
bool cv_labels_check(const cv_split *split, const float *y, const char *where, int64_t row, cv_error *err);

#endif
