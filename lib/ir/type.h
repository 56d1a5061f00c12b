/* The type of a value in a graph: its elements, its shape, and how many copies of it a batch has. */
#ifndef CV_IR_TYPE_H
#define CV_IR_TYPE_H

#include "base/shape.h"

#include <stddef.h>

typedef enum { CV_F32, CV_C64, CV_F64 } cv_dtype;

typedef enum {
    CV_SHARED,  /* one value for all samples, of which every rank has an equal copy */
    CV_ROWS,    /* one for each sample of a slice, side by side */
    CV_PARTIAL, /* one for each slice: a sum over its samples that awaits the sum across slices */
} cv_scope;

/* `shape` is that of one sample, in PyTorch's order. Memory is dense, with axis 0 innermost if `channels_last`, which
 * is always false in a logical graph. */
typedef struct {
    cv_dtype dtype;
    cv_scope scope;
    bool channels_last;
    cv_shape shape;
} cv_type;

static inline size_t cv_dtype_size(cv_dtype dtype)
{
    return dtype == CV_F32 ? sizeof(float) : sizeof(double);
}

/* Real numbers in an element. */
static inline int cv_dtype_parts(cv_dtype dtype)
{
    return dtype == CV_C64 ? 2 : 1;
}

/* "real", "complex" or "double" */
const char *cv_dtype_name(cv_dtype dtype);
/* Of one sample, for CV_ROWS. */
size_t cv_type_bytes(const cv_type *type);
/* The same in floats. */
int64_t cv_type_floats(const cv_type *type);
/* In elements, for each axis. */
void cv_type_strides(const cv_type *type, int64_t strides[CV_MAX_AXES]);
cv_type cv_type_in_scope(const cv_type *type, cv_scope scope);

#endif
