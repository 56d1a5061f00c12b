#include "ops/ops.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>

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

void cv_type_strides(const cv_type *type, int64_t strides[CV_MAX_AXES])
{
    int64_t stride = type->channels_last ? type->shape.dim[0] : 1;
    strides[0] = 1;
    for (int i = type->shape.ndim - 1; i >= (type->channels_last ? 1 : 0); i--) {
        strides[i] = stride;
        stride *= type->shape.dim[i];
    }
}

/* The two kinds that stand for many primitives are the first and the last. */
_Static_assert(CV_OP_MAP == 0 && CV_OP_CHANNEL == CV_OP_KERNEL_COUNT - 1, "the other kinds lie between them");
enum { FIRST_MAP = CV_OP_KERNEL_COUNT - 2, FIRST_CHANNEL_STEP = FIRST_MAP + CV_MAP_COUNT };

int cv_primitive_of(const cv_op *op)
{
    if (op->kind == CV_OP_MAP)
        return FIRST_MAP + (int)op->map.function;
    if (op->kind == CV_OP_CHANNEL)
        return FIRST_CHANNEL_STEP + (int)op->channel.function;
    return (int)op->kind - 1;
}

cv_short_text cv_primitive_name(int primitive)
{
    static const char *const kinds[CV_OP_KERNEL_COUNT] = {
        [CV_OP_COPY] = "copy",
        [CV_OP_REDUCE] = "reduce",
        [CV_OP_GEMM] = "gemm",
        [CV_OP_CONV] = "conv",
        [CV_OP_CONV_INPUT_GRAD] = "conv_input_grad",
        [CV_OP_CONV_WEIGHT_GRAD] = "conv_weight_grad",
        [CV_OP_POOL] = "pool",
        [CV_OP_POOL_GRAD] = "pool_grad",
        [CV_OP_MAX_POOL] = "max_pool",
        [CV_OP_MAX_POOL_GRAD] = "max_pool_grad",
        [CV_OP_MATMUL] = "matmul",
        [CV_OP_MIX] = "mix",
        [CV_OP_RESAMPLE] = "resample",
        [CV_OP_SHIFT] = "shift",
        [CV_OP_CONCAT] = "concat",
        [CV_OP_RANDOM] = "random",
        [CV_OP_STANDARDIZE] = "standardize",
        [CV_OP_STANDARDIZE_GRAD] = "standardize_grad",
        [CV_OP_FFT] = "fft",
        [CV_OP_LOG_SOFTMAX] = "log_softmax",
        [CV_OP_ARGMAX] = "argmax",
        [CV_OP_MOMENTS] = "moments",
        [CV_OP_CROSS_MOMENTS] = "cross_moments",
        [CV_OP_AFFINE] = "affine",
    };
    static const char *const steps[CV_CHANNEL_COUNT] = {
        [CV_CHANNEL_STATISTICS] = "statistics",
        [CV_CHANNEL_STATISTICS_GRAD] = "statistics_grad",
        [CV_CHANNEL_RUNNING_STATISTICS] = "running_statistics",
        [CV_CHANNEL_TRACK] = "track",
        [CV_CHANNEL_WHITEN] = "whiten",
        [CV_CHANNEL_WHITEN_GRAD] = "whiten_grad",
        [CV_CHANNEL_TRANSPOSE] = "transpose",
    };

    cv_short_text name;
    if (primitive < FIRST_MAP)
        snprintf(name.text, sizeof name.text, "%s", kinds[primitive + 1]);
    else if (primitive < FIRST_CHANNEL_STEP)
        snprintf(name.text, sizeof name.text, "%s", cv_map_signatures[primitive - FIRST_MAP].name + strlen("CV_"));
    else
        snprintf(name.text, sizeof name.text, "channel_%s", steps[primitive - FIRST_CHANNEL_STEP]);

    for (char *c = name.text; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return name;
}

double cv_op_flops(const cv_op *op, const cv_type *result)
{
    double elements = (double)cv_shape_count(result->shape), parts = cv_dtype_parts(result->dtype);
    double multiply_add = 2 * parts * parts, length = 1;
    switch (op->kind) {
    case CV_OP_MATMUL:
    case CV_OP_MIX:
    case CV_OP_GEMM:
        return multiply_add * elements * (double)op->gemm.k;
    case CV_OP_CONV: {
        int64_t taps = cv_volume(op->window.kernel) * (op->window.in_channels / op->window.groups);
        return multiply_add * elements * (double)taps;
    }
    case CV_OP_CONV_INPUT_GRAD: {
        int64_t taps = cv_volume(op->window.kernel) * (op->window.in_channels / op->window.groups);
        return multiply_add * (double)(cv_volume(op->window.out) * op->window.out_channels * taps);
    }
    case CV_OP_RESAMPLE:
        return 2 * parts * elements * (double)op->along.taps;
    case CV_OP_MAX_POOL:
    case CV_OP_POOL:
        return parts * elements * (double)cv_volume(op->window.kernel);
    case CV_OP_FFT:
        for (int i = 0; i < result->shape.ndim; i++)
            if (op->fft.axes >> i & 1)
                length *= (double)result->shape.dim[i];
        return 5 * elements * log2(length);
    case CV_OP_STANDARDIZE:
    case CV_OP_AFFINE:
        return (multiply_add + parts) * elements;
    case CV_OP_MAP:
    case CV_OP_LOG_SOFTMAX:
        return parts * elements;
    default:
        return 0;
    }
}
