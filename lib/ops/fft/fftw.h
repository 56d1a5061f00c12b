/* The FFT's CPU kernel, by FFTW. */
#ifndef CV_OPS_FFT_FFTW_H
#define CV_OPS_FFT_FFTW_H

#include "device/cpu/kernel.h"

extern const cv_kernel cv_fftw_kernel;

/* Also names the library. */
void cv_fftw_configure(cv_library *library);

#endif
