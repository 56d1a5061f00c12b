/* The FFT, by cuFFT, one axis at a time. An axis that is not innermost is made so by a copy, and put back by another.
 */
#include "ops/fft/cuda/cufft.h"
#include "base/memory.h"
#include "device/cuda/libraries.h"
#include "device/cuda/memory.h"
#include "device/cuda/status.h"
#include "ops/copy/cuda/copy.h"
#include "ops/fft/cuda/fft.h"
#include "ops/fft/fft.h"

#include <cufft.h>
#include <stdlib.h>

static long cufft_version(cv_cuda *gpu)
{
    int version = 0;
    cv_cuda_check_library(gpu, cufftGetVersion(&version), "cuFFT", "give its version");
    return version;
}

const cv_cuda_library cv_cufft = {.name = "cufft", .version = cufft_version};

typedef struct {
    unsigned made;
    cufftHandle axes[CV_MAX_AXES];
} fft_plan;

static bool transforms(const cv_call *call, int axis)
{
    const cv_fft *op = call->attributes;
    return op->axes >> axis & 1 && call->out[0].type.shape.dim[axis] > 1;
}

/* A slice fills a GPU with very many points, and our own kernel is slow on a line that overflows shared memory. */
static bool goes_to_cufft(const cv_cuda_call *call)
{
    enum { MANY_POINTS = 1 << 23 };
    const cv_shape *shape = &call->call->out[0].type.shape;

    bool is_large = call->max_rows * call->operands.out_count >= MANY_POINTS;
    for (int axis = 0; axis < shape->ndim; axis++)
        is_large = is_large || (transforms(call->call, axis) && shape->dim[axis] >= CV_FFT_SHARED_POINTS);
    return cv_cuda_prefers_library(call, is_large);
}

static bool fft_reserve(cv_cuda_call *call, cv_error *err)
{
    call->scratch_bytes = call->max_rows * cv_type_bytes(&call->call->out[0].type);
    return true;
}

static void plan_axis(cv_cuda *gpu, cufftHandle handle, long long length, long long batch)
{
    size_t bytes = 0;
    cv_cuda_check_library(gpu, cufftSetAutoAllocation(handle, 0), "cuFFT", "make a plan");
    cufftResult status =
        cufftMakePlanMany64(handle, 1, &length, NULL, 1, length, NULL, 1, length, CUFFT_C2C, batch, &bytes);
    if (!cv_cuda_check_library(gpu, status, "cuFFT", "make a plan"))
        return;

    cv_cuda_check_library(gpu, cufftSetStream(handle, gpu->main_stream), "cuFFT", "take a stream");
    cv_cuda_reserve(gpu, &gpu->workspace, bytes);
}

static void fft_prepare(cv_cuda_call *call, int64_t rows)
{
    cv_cuda *gpu = call->gpu;
    const cv_shape *shape = &call->call->out[0].type.shape;
    fft_plan *plan = call->plans[rows] = cv_alloc(1, sizeof *plan, &gpu->error);

    for (int axis = 0; plan && axis < shape->ndim; axis++) {
        if (!transforms(call->call, axis))
            continue;
        if (!cv_cuda_check_library(gpu, cufftCreate(&plan->axes[axis]), "cuFFT", "make a plan"))
            return;

        plan->made |= 1u << axis;
        plan_axis(gpu, plan->axes[axis], shape->dim[axis], rows * call->operands.out_count / shape->dim[axis]);
    }
}

/* From (outer, first, second) to (outer, second, first). */
static void swap_axes(const cv_cuda_call *call, cv_place from, cv_place to, int64_t first, int64_t second)
{
    cv_view view = {
        .ndim = 3,
        .size = {call->operands.out_count / (first * second), second, first},
        .stride = {first * second, 1, second},
    };
    cv_cuda_copy_view(call, &view, from, to);
}

static void transform(const cv_cuda_call *call, int axis, cv_place from, cv_place to)
{
    const cv_fft *op = call->call->attributes;
    int direction = op->inverse ? CUFFT_INVERSE : CUFFT_FORWARD;
    for (int slice = 0; slice < call->slices && !call->gpu->error.status; slice++) {
        int64_t rows = cv_rows_of(call, slice);
        if (!rows)
            continue;
        const fft_plan *plan = call->plans[rows];
        cv_cuda_check_library(call->gpu, cufftSetWorkArea(plan->axes[axis], call->workspace), "cuFFT",
                              "take a workspace");

        cv_cuda_begin_library_call(call->gpu);
        cufftResult status = cufftExecC2C(plan->axes[axis], (cufftComplex *)cv_place_of(from, slice),
                                          (cufftComplex *)cv_place_of(to, slice), direction);
        cv_cuda_check_library(call->gpu, status, "cuFFT", "transform");
        cv_cuda_end_library_call(call->gpu, "cufft");
    }
}

static void fft_run(const cv_cuda_call *call)
{
    const cv_type *type = &call->call->out[0].type;
    cv_place from = call->operands.in[0], out = call->operands.out[0];
    int64_t strides[CV_MAX_AXES];
    cv_type_strides(type, strides);
    for (int axis = 0; axis < type->shape.ndim; axis++) {
        if (!transforms(call->call, axis))
            continue;
        if (strides[axis] == 1) {
            transform(call, axis, from, out);
        } else {
            swap_axes(call, from, call->scratch, type->shape.dim[axis], strides[axis]);
            transform(call, axis, call->scratch, call->scratch);
            swap_axes(call, call->scratch, out, strides[axis], type->shape.dim[axis]);
        }
        from = out;
    }
    if (from.data != out.data)
        swap_axes(call, from, out, 1, 1); /* every axis had length 1 */
}

static void fft_drop(void *given)
{
    fft_plan *plan = given;
    for (int axis = 0; axis < CV_MAX_AXES; axis++)
        if (plan->made >> axis & 1)
            cufftDestroy(plan->axes[axis]);
    free(plan);
}

const cv_cuda_launcher cv_fft_launcher = {
    .accepts = goes_to_cufft,
    .otherwise = &cv_own_fft_launcher,
    .plan = fft_reserve,
    .launch = fft_run,
    .library = &cv_cufft,
    .prepare = fft_prepare,
    .drop = fft_drop,
};
