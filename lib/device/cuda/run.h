/* Running a plan on a GPU. */
#ifndef CV_DEVICE_CUDA_RUN_H
#define CV_DEVICE_CUDA_RUN_H

#include "device/backend.h"

bool cv_cuda_run(cv_backend *backend, cv_plan *plan, const int64_t *rows, cv_error *err);

#endif
