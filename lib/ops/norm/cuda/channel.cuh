/* The arithmetic between the passes of batch normalisation: a thread for each channel. */
#ifndef CV_OPS_NORM_CUDA_CHANNEL_CUH
#define CV_OPS_NORM_CUDA_CHANNEL_CUH

#include "device/cuda/kernels/kernel.cuh"
#include "ops/norm/channel_formulas.h"

/* All the operands are shared. */
typedef struct {
    cv_channel op;
    const void *in[CV_MAX_INPUTS];
    void *out[CV_MAX_OUTPUTS];
} cv_channel_args;

extern "C" const cv_cuda_kernel cv_channel_cuda_kernel;

CV_DEVICE void cv_run_channel(const cv_channel_args &a)
{
    CV_EACH (c, (int)a.op.channels)
        cv_channel_apply(&a.op, a.in, a.out, c);
}

#endif
