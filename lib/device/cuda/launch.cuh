/* All that a primitive's .cu file needs from the back end: what kernels share, and launches whose argument is checked
 * against the kernel's. */
#ifndef CV_DEVICE_CUDA_LAUNCH_CUH
#define CV_DEVICE_CUDA_LAUNCH_CUH

#include "device/cuda/kernel.cuh"
#include "device/cuda/launch.h"

/* What most kernels take: a call's operands, and its attributes. */
template <typename Attributes> struct cv_args_with : cv_cuda_operands {
    Attributes op;
};

template <auto kernel>
static void cv_launch(const char *name, cv_cuda *gpu, int64_t blocks, int slices, const cv_args_of<kernel> &args)
{
    cv_cuda_launch(gpu, {CV_ADDRESS(kernel), name}, blocks, slices, &args);
}

/* For a kernel that takes a cv_args_with the call's own attributes. `blocks` are for one slice. */
template <auto kernel> static void cv_launch_call(const char *name, const cv_cuda_call *call, int64_t blocks)
{
    using attributes = decltype(cv_args_of<kernel>::op);
    const attributes *op = static_cast<const attributes *>(call->call->attributes);
    cv_launch<kernel>(name, call->gpu, blocks, call->slices, {call->operands, *op});
}

/* Enough for a thread on each element of a slice's first output. */
static inline int64_t cv_blocks_for_output(const cv_cuda_call *call)
{
    return cv_blocks_for(call->max_rows * call->operands.out_count);
}

#endif
