/* Checking a sample's targets against what the losses take them for. */
#ifndef CV_DATA_SPLIT_LABELS_H
#define CV_DATA_SPLIT_LABELS_H

#include "data/split/split.h"

/* One sample's y. */
typedef struct {
    float *values;
    int64_t floats;
    const char *where; /* a file or a generator */
    int64_t row;       /* there */
} cv_targets;

/* It also gives the ignored label to the pixels of a label map that are under its label_offset. */
bool cv_targets_check(const cv_split *split, const cv_targets *y, cv_error *err);

#endif
