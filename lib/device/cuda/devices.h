/* Which of the visible GPUs can run a set of kernels. This makes no context on any of them. */
#ifndef CV_DEVICE_CUDA_DEVICES_H
#define CV_DEVICE_CUDA_DEVICES_H

#include "base/error.h"
#include "device/cuda/kernel_set.h"

/* If it is 0, `err` says why. */
int cv_cuda_count_devices(const cv_cuda_kernel_set *set, cv_error *err);
/* CUDA's number for one of them; they take turns by `index`. -1 if there is none. */
int cv_cuda_choose_device(const cv_cuda_kernel_set *set, int index, cv_error *err);

#endif
