/* cuFFT, which can do the Fourier transforms. */
#ifndef CV_OPS_FFT_CUDA_CUFFT_H
#define CV_OPS_FFT_CUDA_CUFFT_H

#include "device/cuda/kernel_set.h"

extern const cv_cuda_library cv_cufft;

#endif
