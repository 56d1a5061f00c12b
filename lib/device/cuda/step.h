/* The optimiser's step, in two launches and with no word from the host. It ends the backlog. */
#ifndef CV_DEVICE_CUDA_STEP_H
#define CV_DEVICE_CUDA_STEP_H

#include "device/backend.h"

void cv_cuda_step(cv_backend *backend, const cv_step_call *call);
void cv_cuda_average(cv_backend *backend, float *averages, const float *weights, int64_t count, float decay);

#endif
