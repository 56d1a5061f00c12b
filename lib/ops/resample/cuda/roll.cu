/* Rolling: a thread for each float written. */
#include "device/cuda/kernels/launch.cuh"
#include "ops/resample/roll.h"

struct roll_args : cv_args_with<cv_roll> {
    cv_divisor sizes[CV_MAX_AXES];
};

CV_DEVICE int source_of(const roll_args &a, int to)
{
    int from = 0;
    int stride = 1;
    for (int axis = a.op.ndim - 1; axis >= 0; axis--) {
        const int size = a.sizes[axis].value;
        const int index = cv_take_digit(&to, a.sizes[axis]) - (int)a.op.shift[axis];
        from += (index < 0 ? index + size : index) * stride;
        stride *= size;
    }

    const int row = to;
    return from + row * stride;
}

CV_KERNEL void roll_kernel(const __grid_constant__ roll_args a)
{
    const float *x = cv_floats_here(a.in[0]);
    float *y = cv_floats_here(a.out[0]);

    CV_EACH (i, cv_rows_here(a.rows) * a.out_count * a.parts)
        y[i] = cv_roll_scaled(x[source_of(a, i)], a.op.scale);
}

static void launch_roll(const cv_cuda_call *call)
{
    roll_args args = {{call->operands, *cv_attributes_of<cv_roll>(call)}};
    for (int axis = 0; axis < args.op.ndim; axis++)
        args.sizes[axis] = cv_divisor_of(args.op.size[axis]);
    cv_launch<roll_kernel>("roll", call, cv_blocks_for_output(call) * args.parts, args);
}

extern "C" const cv_cuda_launcher cv_roll_launcher = {.launch = launch_roll};
