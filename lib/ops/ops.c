#include "ops/ops.h"

#include <math.h>

#define SIGNATURE(name, formula, result, first, second) \
    [name] = {#name, CV_SLOT_##result, {CV_SLOT_##first, CV_SLOT_##second}},
const cv_map_signature cv_map_signatures[CV_MAP_COUNT] = {CV_MAPS(SIGNATURE)};

const char *cv_dtype_name(cv_dtype dtype)
{
    return dtype == CV_C64 ? "complex" : "real";
}

size_t cv_type_bytes(const cv_type *type)
{
    return cv_shape_count(type->shape) * cv_dtype_size(type->dtype);
}

void cv_type_strides(const cv_type *type, int64_t strides[CV_MAX_RANK])
{
    int64_t stride = type->channels_last ? type->shape.dim[0] : 1;
    strides[0] = 1;
    for (int i = type->shape.rank - 1; i >= (type->channels_last ? 1 : 0); i--) {
        strides[i] = stride;
        stride *= type->shape.dim[i];
    }
}

double cv_op_flops(const cv_op *op, const cv_type *result)
{
    double elements = (double)cv_shape_count(result->shape), parts = cv_dtype_parts(result->dtype);
    double multiply_add = 2 * parts * parts, length = 1;
    switch (op->kind) {
    case CV_OP_MATMUL:
    case CV_OP_MIX:
    case CV_OP_GEMM: return multiply_add * elements * (double)op->gemm.k;
    case CV_OP_CONV: {
        int64_t taps = cv_volume(op->window.kernel) * (op->window.in_channels / op->window.groups);
        return multiply_add * elements * (double)taps;
    }
    case CV_OP_CONV_INPUT_GRAD: {
        int64_t taps = cv_volume(op->window.kernel) * (op->window.in_channels / op->window.groups);
        return multiply_add * (double)(cv_volume(op->window.out) * op->window.out_channels * taps);
    }
    case CV_OP_RESAMPLE: return 2 * parts * elements * (double)op->along.taps;
    case CV_OP_MAX_POOL:
    case CV_OP_POOL: return parts * elements * (double)cv_volume(op->window.kernel);
    case CV_OP_FFT:
        for (int i = 0; i < result->shape.rank; i++)
            if (op->fft.axes >> i & 1) length *= (double)result->shape.dim[i];
        return 5 * elements * log2(length);
    case CV_OP_STANDARDIZE:
    case CV_OP_AFFINE: return (multiply_add + parts) * elements;
    case CV_OP_MAP:
    case CV_OP_LOG_SOFTMAX: return parts * elements;
    default: return 0;
    }
}
