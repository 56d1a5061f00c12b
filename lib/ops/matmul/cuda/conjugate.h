/* The conjugate of a product's second factor, which cuBLAS cannot take without transposing it. */
#ifndef CV_OPS_MATMUL_CUDA_CONJUGATE_H
#define CV_OPS_MATMUL_CUDA_CONJUGATE_H

#include "device/cuda/launcher.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Writes it into the call's scratch, and says where. */
cv_place cv_cuda_conjugate_b(const cv_cuda_call *call);

#ifdef __cplusplus
}
#endif

#endif
