#include "device/cuda/kernels/launch.cuh"
#include "ops/lines.h"
#include "ops/softmax/cuda/softmax.cuh"

CV_KERNEL void log_softmax_kernel(const __grid_constant__ cv_line_args a)
{
    cv_run_log_softmax(a);
}

CV_KERNEL void argmax_kernel(const __grid_constant__ cv_line_args a)
{
    cv_run_argmax(a);
}

const cv_cuda_kernel cv_log_softmax_cuda_kernel = {.address = CV_ADDRESS(log_softmax_kernel), .name = "log softmax"};
const cv_cuda_kernel cv_argmax_cuda_kernel = {.address = CV_ADDRESS(argmax_kernel), .name = "argmax"};

static void launch_on_lines(const cv_cuda_call *call, cv_cuda_kernel kernel, int ways)
{
    const cv_lines *op = cv_attributes_of<cv_lines>(call);
    const cv_line_args args = {
        .rows = call->operands.rows,
        .x = call->operands.in[0],
        .y = call->operands.out[0],
        .lines = (int)op->lines,
        .length = (int)op->length,
        .ways = ways,
    };
    cv_cuda_launch(call->gpu, kernel, cv_blocks_for(call->max_rows * op->lines * ways), call->slices, &args,
                   sizeof args);
}

static void launch_log_softmax(const cv_cuda_call *call)
{
    launch_on_lines(call, cv_log_softmax_cuda_kernel, cv_ways_for(cv_attributes_of<cv_lines>(call)->length));
}

static void launch_argmax(const cv_cuda_call *call)
{
    launch_on_lines(call, cv_argmax_cuda_kernel, 1);
}

extern "C" const cv_cuda_launcher cv_log_softmax_launcher = {.launch = launch_log_softmax};
extern "C" const cv_cuda_launcher cv_argmax_launcher = {.launch = launch_argmax};
