/* A weight is (out, in, taps), and a filter is (out, part, taps, in, part). A complex weight a + ib becomes the block
 *
 *     a  -b     the row of the output's real part
 *     b   a     the row of its imaginary part */
#include "device/cuda/kernels/launch.cuh"
#include "ops/conv/cuda/filter.h"
#include "ops/conv/window.h"

typedef struct {
    cv_row_counts rows;
    cv_place weight, filter; /* or their gradients */
    int weight_count;
    int inputs, taps; /* of one output channel */
    int parts;
} filter_args;

CV_DEVICE int row_floats(const filter_args *a)
{
    return a->taps * a->inputs * a->parts;
}

/* Where the block of weight i starts. */
CV_DEVICE float *block_of(const filter_args *a, int i)
{
    int output = i / (a->taps * a->inputs);
    int input = i / a->taps % a->inputs;
    int tap = i % a->taps;
    return cv_floats_here(a->filter) + (size_t)output * a->parts * row_floats(a) + (tap * a->inputs + input) * a->parts;
}

CV_KERNEL void expand_kernel(const __grid_constant__ filter_args a)
{
    const bool is_complex = a.parts == 2;

    CV_EACH (i, a.weight_count) {
        cv_complex z = cv_load_element(cv_floats_here(a.weight), i, is_complex);
        float *upper = block_of(&a, i);
        upper[0] = z.re;
        if (!is_complex)
            continue;

        float *lower = upper + row_floats(&a);
        upper[1] = -z.im;
        lower[0] = z.im;
        lower[1] = z.re;
    }
}

/* The adjoint of expanding. */
CV_DEVICE cv_complex fold_block(const filter_args *a, const float *upper)
{
    if (a->parts == 1)
        return cv_complex_of(upper[0], 0);

    const float *lower = upper + row_floats(a);
    return cv_complex_of(upper[0] + lower[1], lower[0] - upper[1]);
}

CV_KERNEL void fold_kernel(const __grid_constant__ filter_args a)
{
    /* cuDNN is not called for a slice with no rows. */
    const bool filter_is_written = cv_rows_here(a.rows) > 0;

    CV_EACH (i, a.weight_count) {
        cv_complex z = cv_complex_of(0, 0);
        if (filter_is_written)
            z = fold_block(&a, block_of(&a, i));
        cv_store_element(cv_floats_here(a.weight), i, a.parts == 2, z);
    }
}

static filter_args filter_args_of(const cv_cuda_call *call, cv_place weight)
{
    const cv_window *w = cv_attributes_of<cv_window>(call);
    const int inputs = (int)(w->in_channels / w->groups);
    const int taps = (int)cv_volume(w->kernel);

    return {
        .rows = call->operands.rows,
        .weight = weight,
        .filter = call->scratch,
        .weight_count = (int)w->out_channels * inputs * taps,
        .inputs = inputs,
        .taps = taps,
        .parts = call->operands.parts,
    };
}

void cv_cuda_expand_filter(const cv_cuda_call *call)
{
    const filter_args args = filter_args_of(call, call->operands.in[1]);
    cv_launch_once<expand_kernel>("expand", call, cv_blocks_for(args.weight_count), args);
}

void cv_cuda_fold_filter(const cv_cuda_call *call)
{
    const filter_args args = filter_args_of(call, call->operands.out[0]);
    cv_launch<fold_kernel>("fold", call, cv_blocks_for(args.weight_count), args);
}

/* A thread for each float. */
CV_KERNEL void bias_kernel(const __grid_constant__ cv_args_with<cv_window> a)
{
    const int pixel_floats = (int)a.op.out_channels * a.parts;
    const float *bias = cv_floats_here(a.in[2]);
    float *y = cv_floats_here(a.out[0]);

    CV_EACH (i, cv_rows_here(a.rows) * a.out_count * a.parts)
        y[i] += bias[i % pixel_floats];
}

void cv_cuda_add_bias(const cv_cuda_call *call)
{
    const int64_t floats = call->max_rows * call->operands.out_count * call->operands.parts;
    cv_launch_call<bias_kernel>("bias", call, cv_blocks_for(floats));
}
