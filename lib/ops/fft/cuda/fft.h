/* Fourier transforms, by our own kernel. */
#ifndef CV_OPS_FFT_CUDA_FFT_H
#define CV_OPS_FFT_CUDA_FFT_H

#include "device/cuda/launcher.h"

#ifdef __cplusplus
extern "C" {
#endif

/* So many fit in a block's shared memory. A longer line is far slower. */
enum { CV_FFT_SHARED_POINTS = 5632 };

extern const cv_cuda_launcher cv_own_fft_launcher;

#ifdef __cplusplus
}
#endif

#endif
