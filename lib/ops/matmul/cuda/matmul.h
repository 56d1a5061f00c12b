/* Products within a sample, by our own kernels. */
#ifndef CV_OPS_MATMUL_CUDA_MATMUL_H
#define CV_OPS_MATMUL_CUDA_MATMUL_H

#include "device/cuda/launcher.h"

extern const cv_cuda_launcher cv_own_matmul_launcher;

#endif
