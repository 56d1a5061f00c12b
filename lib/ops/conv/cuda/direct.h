/* Direct convolutions and linear layers, by our own kernels. */
#ifndef CV_OPS_CONV_CUDA_DIRECT_H
#define CV_OPS_CONV_CUDA_DIRECT_H

#include "device/cuda/launcher.h"

extern const cv_cuda_launcher cv_direct_launcher;

#endif
