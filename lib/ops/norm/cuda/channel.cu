#include "device/cuda/kernels/launch.cuh"
#include "ops/norm/cuda/channel.cuh"

CV_KERNEL void channel_kernel(const __grid_constant__ cv_channel_args a)
{
    cv_run_channel(a);
}

const cv_cuda_kernel cv_channel_cuda_kernel = {.address = CV_ADDRESS(channel_kernel), .name = "channels"};

static void launch_channel(const cv_cuda_call *call)
{
    cv_channel_args args = {.op = *cv_attributes_of<cv_channel>(call)};
    for (int i = 0; i < CV_MAX_INPUTS; i++)
        args.in[i] = call->operands.in[i].data;
    for (int i = 0; i < CV_MAX_OUTPUTS; i++)
        args.out[i] = call->operands.out[i].data;

    cv_cuda_launch(call->gpu, cv_channel_cuda_kernel, cv_blocks_for(args.op.channels), 1, &args, sizeof args);
}

extern "C" const cv_cuda_launcher cv_channel_launcher = {.launch = launch_channel};
