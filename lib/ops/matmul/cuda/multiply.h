/* The kernels that compute a product. */
#ifndef CV_OPS_MATMUL_CUDA_MULTIPLY_H
#define CV_OPS_MATMUL_CUDA_MULTIPLY_H

#include "ops/matmul/cuda/product.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The call must have been planned with cv_cuda_plan_product. `name` is for the kernel's time. */
void cv_cuda_multiply(const cv_cuda_call *call, const cv_cuda_product *product, const char *name);

#ifdef __cplusplus
}
#endif

#endif
