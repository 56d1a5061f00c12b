/* cuDNN, which can do the convolutions. */
#ifndef CV_OPS_CONV_CUDA_CUDNN_H
#define CV_OPS_CONV_CUDA_CUDNN_H

#include "device/cuda/kernel_set.h"

extern const cv_cuda_library cv_cudnn;

#endif
