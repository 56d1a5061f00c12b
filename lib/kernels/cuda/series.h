/* The kernel that runs a series of small launches, as device/cuda/kernel_set.h describes it. */
#ifndef CV_KERNELS_CUDA_SERIES_H
#define CV_KERNELS_CUDA_SERIES_H

#include "device/cuda/kernel_set.h"

#ifdef __cplusplus
extern "C" {
#endif

extern const cv_cuda_kernel cv_cuda_series_kernel;
extern const cv_cuda_kernel *const cv_cuda_kernels_in_series[];

#ifdef __cplusplus
}
#endif

#endif
