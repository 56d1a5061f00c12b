/* All that a primitive's .cu file needs from the back end: what kernels share, and launches whose argument is checked
 * against the kernel's. */
#ifndef CV_DEVICE_CUDA_KERNELS_LAUNCH_CUH
#define CV_DEVICE_CUDA_KERNELS_LAUNCH_CUH

#include "device/cuda/kernels/kernel.cuh"
#include "device/cuda/queue/launch.h"

/* What most kernels take: a call's operands, and its attributes. */
template <typename Attributes> struct cv_args_with : cv_cuda_operands {
    Attributes op;
};

template <typename Attributes> static const Attributes *cv_attributes_of(const cv_cuda_call *call)
{
    return static_cast<const Attributes *>(call->call->attributes);
}

/* On all the call's slices. `blocks` are for one of them. */
template <auto kernel>
static void cv_launch(const char *name, const cv_cuda_call *call, int64_t blocks, const cv_args_of<kernel> &args)
{
    static_assert(sizeof args <= CV_MOST_ARG_BYTES);
    cv_cuda_launch(call->gpu, {CV_ADDRESS(kernel), name}, blocks, call->slices, &args, sizeof args);
}

/* For work that all the slices share. */
template <auto kernel>
static void cv_launch_once(const char *name, const cv_cuda_call *call, int64_t blocks, const cv_args_of<kernel> &args)
{
    cv_cuda_launch(call->gpu, {CV_ADDRESS(kernel), name}, blocks, 1, &args, sizeof args);
}

/* For a kernel that takes a cv_args_with the call's own attributes. */
template <auto kernel> static void cv_launch_call(const char *name, const cv_cuda_call *call, int64_t blocks)
{
    using attributes = decltype(cv_args_of<kernel>::op);
    cv_launch<kernel>(name, call, blocks, {call->operands, *cv_attributes_of<attributes>(call)});
}

/* Enough for a thread on each element of a slice's first output. */
static inline int64_t cv_blocks_for_output(const cv_cuda_call *call)
{
    return cv_blocks_for(call->max_rows * call->operands.out_count);
}

#endif
