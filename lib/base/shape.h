/* The shape of an array: the length of each of its axes. */
#ifndef CV_BASE_SHAPE_H
#define CV_BASE_SHAPE_H

#include "base/text.h"

#include <stdbool.h>
#include <stdint.h>

enum { CV_MAX_AXES = 16 };
#define CV_MAX_ELEMENTS (INT64_C(1) << 40)

typedef struct {
    int ndim;
    int64_t dim[CV_MAX_AXES];
} cv_shape;

/* The number of elements. It saturates just above CV_MAX_ELEMENTS, so that a limit can be checked without overflow. */
int64_t cv_shape_count(cv_shape shape);
bool cv_shape_equal(cv_shape a, cv_shape b);
cv_shape cv_shape_without(cv_shape shape, int axis);

/* With an axis in front, for which there must be room. */
cv_shape cv_shape_in_rows(int64_t rows, cv_shape row);

/* Without the axes of length 1. */
cv_shape cv_shape_squeezed(cv_shape shape);

/* Such as "(3, 32, 32)". */
cv_short_text cv_shape_text(cv_shape shape);

#endif
