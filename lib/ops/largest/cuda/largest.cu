#include "device/cuda/kernels/launch.cuh"
#include "ops/largest/largest.h"

/* A thread for each line. */
CV_KERNEL void largest_kernel(const __grid_constant__ cv_args_with<cv_along> a)
{
    const int inner = (int)a.op.inner;
    float *y = cv_floats_here(a.out[0]);
    CV_EACH (line, cv_rows_here(a.rows) * a.out_count)
        y[line] = cv_largest_of_line(&a.op, cv_floats_here(a.in[0]), line / inner, line % inner);
}

static void launch_largest(const cv_cuda_call *call)
{
    cv_launch_call<largest_kernel>("largest", call, cv_blocks_for_output(call));
}

extern "C" const cv_cuda_launcher cv_largest_launcher = {.launch = launch_largest};
