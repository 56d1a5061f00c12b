#include "device/cuda/kernels/launch.cuh"
#include "ops/cumsum/cumsum.h"

/* A thread for each line. */
CV_KERNEL void cumsum_kernel(const __grid_constant__ cv_args_with<cv_cumsum> a)
{
    const int inner = (int)a.op.inner;
    CV_EACH (line, cv_rows_here(a.rows) * (int)a.op.outer * inner)
        cv_cumsum_line(&a.op, cv_floats_here(a.in[0]), cv_floats_here(a.out[0]), line / inner, line % inner);
}

static void launch_cumsum(const cv_cuda_call *call)
{
    const cv_cumsum *op = cv_attributes_of<cv_cumsum>(call);
    cv_launch_call<cumsum_kernel>("cumsum", call, cv_blocks_for(call->max_rows * op->outer * op->inner));
}

extern "C" const cv_cuda_launcher cv_cumsum_launcher = {.launch = launch_cumsum};
