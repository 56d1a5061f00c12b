/* A CUDA kernel for each optimiser's update rule. */
#ifndef CV_KERNELS_CUDA_UPDATES_H
#define CV_KERNELS_CUDA_UPDATES_H

#include "device/cuda/launcher.h"
#include "optim/list.h"

#ifdef __cplusplus
extern "C" {
#endif

extern const cv_cuda_kernel cv_cuda_updates[CV_RULE_COUNT];

#ifdef __cplusplus
}
#endif

#endif
