/* The CUDA back end, without its kernels. Open it through lib/kernels/cuda, which has them. */
#ifndef CV_DEVICE_CUDA_CUDA_H
#define CV_DEVICE_CUDA_CUDA_H

#include "device/backend.h"
#include "device/cuda/kernel_set.h"

/* Borrows the set. */
cv_backend *cv_cuda_create(const cv_backend_settings *settings, const cv_cuda_kernel_set *set, cv_error *err);

/* Adds to the versions that ranks compare. */
void cv_cuda_note_version(cv_backend *backend, const char *library, long version);

#endif
