/* Counting, comparing, changing and printing shapes. */
#include "base/shape.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

int64_t cv_shape_count(cv_shape shape)
{
    /* It goes on after saturating, because a later axis of length 0 still makes the count 0. */
    int64_t count = 1;
    for (int i = 0; i < shape.ndim; i++) {
        bool overflows = __builtin_mul_overflow(count, shape.dim[i], &count);
        if (overflows || count > CV_MAX_ELEMENTS)
            count = CV_MAX_ELEMENTS + 1;
    }
    return count;
}

bool cv_shape_equal(cv_shape a, cv_shape b)
{
    return a.ndim == b.ndim && memcmp(a.dim, b.dim, a.ndim * sizeof a.dim[0]) == 0;
}

cv_shape cv_shape_without(cv_shape shape, int axis)
{
    cv_shape rest = {0};
    for (int i = 0; i < shape.ndim; i++)
        if (i != axis)
            rest.dim[rest.ndim++] = shape.dim[i];
    return rest;
}

cv_shape cv_shape_in_rows(int64_t rows, cv_shape row)
{
    cv_shape shape = {1 + row.ndim, {rows}};
    memcpy(shape.dim + 1, row.dim, row.ndim * sizeof row.dim[0]);
    return shape;
}

cv_shape cv_shape_squeezed(cv_shape shape)
{
    cv_shape rest = {0};
    for (int i = 0; i < shape.ndim; i++)
        if (shape.dim[i] != 1)
            rest.dim[rest.ndim++] = shape.dim[i];
    return rest;
}

cv_short_text cv_shape_text(cv_shape shape)
{
    enum { ROOM_FOR_AN_AXIS = 32 }; /* the longest number, and what may follow it */
    cv_short_text result = {"("};
    size_t used = 1;

    int axis = 0;
    while (axis < shape.ndim && used + ROOM_FOR_AN_AXIS < sizeof result.text) {
        const char *separator = axis > 0 ? ", " : "";
        used += snprintf(result.text + used, sizeof result.text - used, "%s%" PRId64, separator, shape.dim[axis]);
        axis++;
    }

    bool is_cut_short = axis < shape.ndim;
    snprintf(result.text + used, sizeof result.text - used, "%s", is_cut_short ? ", ...)" : ")");
    return result;
}
