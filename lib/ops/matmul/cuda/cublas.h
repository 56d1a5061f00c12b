/* cuBLAS, which can do the matrix products. */
#ifndef CV_OPS_MATMUL_CUDA_CUBLAS_H
#define CV_OPS_MATMUL_CUDA_CUBLAS_H

#include "device/cuda/kernel_set.h"

extern const cv_cuda_library cv_cublas;

#endif
