/* cuDNN, which does the convolutions. */
#ifndef CV_OPS_CONV_CUDA_CONV_H
#define CV_OPS_CONV_CUDA_CONV_H

#include "device/cuda/kernel_set.h"

extern const cv_cuda_library cv_cudnn;

#endif
