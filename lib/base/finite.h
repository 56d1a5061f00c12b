/* Looking for NaNs and infinities. */
#ifndef CV_BASE_FINITE_H
#define CV_BASE_FINITE_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* It has no early exit, so that the loop is vectorised. */
static inline bool cv_are_finite(const float *values, int64_t count)
{
    int has_bad_value = 0;
    for (int64_t i = 0; i < count; i++)
        has_bad_value |= !(fabsf(values[i]) < INFINITY);
    return !has_bad_value;
}

/* The first of `rows` rows, of so many floats each, that is not finite; -1 if all are. */
static inline int64_t cv_first_row_not_finite(const float *values, int64_t rows, int64_t floats)
{
    if (cv_are_finite(values, rows * floats))
        return -1;

    int64_t row = 0;
    while (cv_are_finite(values + row * floats, floats))
        row++;
    return row;
}

#endif
