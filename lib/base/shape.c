#include "base/base.h"

#include <stdio.h>

int64_t cv_shape_count(cv_shape shape)
{
    int64_t count = 1;
    for (int i = 0; i < shape.ndim; i++)
        if (__builtin_mul_overflow(count, shape.dim[i], &count) || count > CV_MAX_ELEMENTS)
            count = CV_MAX_ELEMENTS + 1;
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
    cv_short_text brief = {"("};
    size_t used = 1;
    int i = 0;
    for (; i < shape.ndim && used + 32 < sizeof brief.text; i++)
        used += snprintf(brief.text + used, sizeof brief.text - used, "%s%" PRId64, i ? ", " : "", shape.dim[i]);
    snprintf(brief.text + used, sizeof brief.text - used, i < shape.ndim ? ", ...)" : ")");
    return brief;
}

cv_shape cv_shape_in_rows(int64_t rows, cv_shape row)
{
    cv_shape shape = {1 + row.ndim, {rows}};
    memcpy(shape.dim + 1, row.dim, row.ndim * sizeof(int64_t));
    return shape;
}
