/* Resampling, shifting and concatenating: a thread for each float written. */
#include "device/cuda/kernels/launch.cuh"
#include "ops/resample/resample.h"

/* As a cv_along has them. */
struct along_args : cv_cuda_operands {
    cv_divisor outer, length, out_length, inner;
    int taps;
};

/* A float of the result, which is (lines, out_length, inner). Lines are counted through all the rows. */
typedef struct {
    int line, entry, inner;
} position;

CV_DEVICE position position_of(const along_args &a, int i)
{
    const int inner = cv_take_digit(&i, a.inner);
    const int entry = cv_take_digit(&i, a.out_length);
    return {.line = i, .entry = entry, .inner = inner};
}

/* The float that differs from `at` only in its entry, in an input whose lines have `length` entries. */
CV_DEVICE float read_entry(const along_args &a, int input, int length, position at, int entry)
{
    return cv_floats_here(a.in[input])[(at.line * length + entry) * a.inner.value + at.inner];
}

CV_DEVICE float resampled(const along_args &a, position at)
{
    const cv_tap *taps = (const cv_tap *)cv_floats_here(a.in[1]) + at.entry * a.taps;
    float sum = 0;
    for (int t = 0; t < a.taps && taps[t].index != CV_NO_TAP; t++)
        sum = fmaf(taps[t].weight, read_entry(a, 0, a.length.value, at, taps[t].index), sum);
    return sum;
}

CV_DEVICE float shifted(const along_args &a, position at)
{
    const int amount = (int)cv_floats_here(a.in[1])[cv_quotient(at.line, a.outer)];
    const int onward = amount < 0 ? a.length.value - cv_remainder(-amount, a.length) : cv_remainder(amount, a.length);
    const int source = at.entry - onward;
    return read_entry(a, 0, a.length.value, at, source < 0 ? source + a.length.value : source);
}

CV_DEVICE float joined(const along_args &a, position at)
{
    if (at.entry < a.length.value)
        return read_entry(a, 0, a.length.value, at, at.entry);
    return read_entry(a, 1, a.out_length.value - a.length.value, at, at.entry - a.length.value);
}

template <float (*result_at)(const along_args &, position)>
CV_KERNEL void along_kernel(const __grid_constant__ along_args a)
{
    CV_EACH (i, cv_rows_here(a.rows) * a.out_count * a.parts)
        cv_floats_here(a.out[0])[i] = result_at(a, position_of(a, i));
}

template <auto kernel> static void launch(const cv_cuda_call *call)
{
    const cv_along *op = cv_attributes_of<cv_along>(call);
    const along_args args = {
        call->operands,         cv_divisor_of(op->outer), cv_divisor_of(op->in),
        cv_divisor_of(op->out), cv_divisor_of(op->inner), (int)op->taps,
    };
    cv_launch<kernel>(call->call->op->name, call, cv_blocks_for_output(call) * args.parts, args);
}

extern "C" const cv_cuda_launcher cv_resample_launcher = {.launch = launch<along_kernel<resampled>>};
extern "C" const cv_cuda_launcher cv_shift_launcher = {.launch = launch<along_kernel<shifted>>};
extern "C" const cv_cuda_launcher cv_concat_launcher = {.launch = launch<along_kernel<joined>>};
