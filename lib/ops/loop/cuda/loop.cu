#include "device/cuda/kernels/launch.cuh"
#include "ops/loop/cuda/loop.cuh"

CV_KERNEL void loop_kernel(const __grid_constant__ cv_loop_args a)
{
    cv_run_loop(a);
}

const cv_cuda_kernel cv_loop_cuda_kernel = {.address = CV_ADDRESS(loop_kernel), .name = "loop"};

static void launch(const cv_cuda_call *call)
{
    cv_loop_args args = {call->operands, call->call->op->primitive};
    int64_t numbers = 0;

    if (args.primitive == CV_OP_TAKE || args.primitive == CV_OP_PUT) {
        args.sequence = *cv_attributes_of<cv_sequence>(call);
        args.entry_floats = cv_divisor_of(args.sequence.entry_floats);
        numbers = call->max_rows * args.sequence.entry_floats;
    } else {
        args.loop = *cv_attributes_of<cv_loop>(call);
        numbers = (args.out_is_partial ? 1 : call->max_rows) * args.out_count * args.parts;
    }
    cv_cuda_launch(call->gpu, cv_loop_cuda_kernel, cv_blocks_for(numbers), call->slices, &args, sizeof args);
}

extern "C" const cv_cuda_launcher cv_loop_launcher = {.launch = launch};
