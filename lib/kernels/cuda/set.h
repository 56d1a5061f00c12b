/* Every primitive's CUDA launcher, every optimiser's update kernel, and the libraries that they use. */
#ifndef CV_KERNELS_CUDA_SET_H
#define CV_KERNELS_CUDA_SET_H

#include "device/cuda/kernel_set.h"

extern const cv_cuda_kernel_set cv_cuda_kernels;

#endif
