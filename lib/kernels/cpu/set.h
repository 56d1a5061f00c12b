/* The CPU's kernels, gathered once for each instruction set. */
#ifndef CV_KERNELS_CPU_SET_H
#define CV_KERNELS_CPU_SET_H

#include "device/cpu/kernel_set.h"

/* A build has the first, and those of its kind of processor. */
extern const cv_kernel_set cv_kernel_set_portable, cv_kernel_set_avx2, cv_kernel_set_avx512, cv_kernel_set_neon;

#endif
