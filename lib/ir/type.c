#include "ir/type.h"

const char *cv_dtype_name(cv_dtype dtype)
{
    static const char *const names[] = {[CV_F32] = "real", [CV_C64] = "complex", [CV_F64] = "double"};
    return names[dtype];
}

size_t cv_type_bytes(const cv_type *type)
{
    return cv_shape_count(type->shape) * cv_dtype_size(type->dtype);
}

int64_t cv_type_floats(const cv_type *type)
{
    return (int64_t)(cv_type_bytes(type) / sizeof(float));
}

void cv_type_strides(const cv_type *type, int64_t strides[CV_MAX_AXES])
{
    int outermost = 0;
    int64_t stride = 1;
    strides[0] = 1;
    if (type->channels_last) {
        outermost = 1;
        stride = type->shape.dim[0];
    }

    for (int axis = type->shape.ndim - 1; axis >= outermost; axis--) {
        strides[axis] = stride;
        stride *= type->shape.dim[axis];
    }
}

cv_type cv_type_in_scope(const cv_type *type, cv_scope scope)
{
    cv_type changed = *type;
    changed.scope = scope;
    return changed;
}
