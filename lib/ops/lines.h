/* The attributes of the primitives that work across channels. */
#ifndef CV_OPS_LINES_H
#define CV_OPS_LINES_H

#include "ir/type.h"

/* A channels-last sample as one line of floats for each pixel. */
typedef struct {
    int64_t lines, length;
} cv_lines;

static inline cv_lines cv_lines_of(const cv_type *type)
{
    cv_lines lines;
    lines.lines = cv_shape_count(cv_shape_without(type->shape, 0));
    lines.length = type->shape.dim[0] * cv_dtype_parts(type->dtype);
    return lines;
}

#endif
