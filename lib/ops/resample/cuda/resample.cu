/* Resampling, shifting and concatenating: a thread for each float written. */
#include "device/cuda/launch.cuh"
#include "ops/resample/resample.h"

typedef cv_args_with<cv_along> along_args;

/* A float of the result, which is (lines, out, inner). Lines are counted through all the rows. */
typedef struct {
    int64_t line, entry, inner;
} position;

CV_DEVICE position position_of(const cv_along *op, int64_t i)
{
    return {.line = i / (op->out * op->inner), .entry = i / op->inner % op->out, .inner = i % op->inner};
}

/* The float that differs from `at` only in its entry, in an input whose lines have `length` entries. */
CV_DEVICE float read_entry(const cv_along *op, const float *x, int64_t length, position at, int64_t entry)
{
    return x[(at.line * length + entry) * op->inner + at.inner];
}

CV_DEVICE int64_t floats_written(const along_args *a)
{
    return cv_rows_here(a->rows) * a->out_count * a->parts;
}

static __global__ void resample_kernel(const __grid_constant__ along_args a)
{
    const float *x = cv_floats_here(a.in[0]);
    const cv_tap *table = (const cv_tap *)cv_floats_here(a.in[1]);
    float *y = cv_floats_here(a.out[0]);

    CV_EACH (i, floats_written(&a)) {
        position at = position_of(&a.op, i);
        const cv_tap *taps = table + at.entry * a.op.taps;

        float sum = 0;
        for (int64_t t = 0; t < a.op.taps && taps[t].index >= 0; t++)
            sum = fmaf(taps[t].weight, read_entry(&a.op, x, a.op.in, at, taps[t].index), sum);
        y[i] = sum;
    }
}

/* From 0 up to `length`, also for a negative amount. */
CV_DEVICE int64_t modulo(int64_t amount, int64_t length)
{
    return (amount % length + length) % length;
}

static __global__ void shift_kernel(const __grid_constant__ along_args a)
{
    const float *x = cv_floats_here(a.in[0]);
    const float *amounts = cv_floats_here(a.in[1]);
    float *y = cv_floats_here(a.out[0]);

    CV_EACH (i, floats_written(&a)) {
        position at = position_of(&a.op, i);
        int64_t row = at.line / a.op.outer;
        int64_t from = modulo(at.entry - (int64_t)amounts[row], a.op.in);
        y[i] = read_entry(&a.op, x, a.op.in, at, from);
    }
}

static __global__ void concat_kernel(const __grid_constant__ along_args a)
{
    const int64_t first_length = a.op.in;
    const int64_t second_length = a.op.out - a.op.in;
    const float *first = cv_floats_here(a.in[0]);
    const float *second = cv_floats_here(a.in[1]);
    float *y = cv_floats_here(a.out[0]);

    CV_EACH (i, floats_written(&a)) {
        position at = position_of(&a.op, i);
        if (at.entry < first_length)
            y[i] = read_entry(&a.op, first, first_length, at, at.entry);
        else
            y[i] = read_entry(&a.op, second, second_length, at, at.entry - first_length);
    }
}

template <auto kernel> static void launch_along(const cv_cuda_call *call)
{
    cv_launch_call<kernel>("along", call, cv_blocks_for_output(call) * call->operands.parts);
}

extern "C" const cv_cuda_launcher cv_resample_launcher = {.launch = launch_along<resample_kernel>};
extern "C" const cv_cuda_launcher cv_shift_launcher = {.launch = launch_along<shift_kernel>};
extern "C" const cv_cuda_launcher cv_concat_launcher = {.launch = launch_along<concat_kernel>};
