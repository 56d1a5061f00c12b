/* The matrix product that takes all of a rank's slices at once. */
#ifndef CV_OPS_MATMUL_CPU_GEMM_WHOLE_BATCH_H
#define CV_OPS_MATMUL_CPU_GEMM_WHOLE_BATCH_H

#include "device/cpu/kernel.h"

extern const cv_kernel CV_FOR_ISA(cv_whole_batch_gemm_kernel);

#endif
