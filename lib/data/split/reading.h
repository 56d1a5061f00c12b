/* What each source of a split takes over from the others, so that a spec need not repeat how x is cut. */
#ifndef CV_DATA_SPLIT_READING_H
#define CV_DATA_SPLIT_READING_H

#include "data/split/spec.h"

/* A source other than x is tried in these ways, in turn, until its rows match x's. */
typedef enum {
    CV_AS_WRITTEN,
    CV_AS_ROW_VECTOR, /* an array of shape (1, N), as MATLAB saves a vector, has N rows */
    CV_AS_X_IS,       /* it is cut as x is */
    CV_READING_COUNT,
} cv_reading;

/* The files of source number `index`, and how they are cut. Its origin is CV_FROM_FILES or CV_FROM_ANNOTATIONS. */
const cv_yaml *cv_split_files(const cv_split_spec *spec, int index);
cv_cut cv_split_cut(const cv_split_spec *spec, int index, cv_reading reading);

/* If not, all its readings are the same. */
bool cv_split_leaves_reading_open(const cv_split_spec *spec, int index);

#endif
