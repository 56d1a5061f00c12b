/* The time of each kernel, for `cvtrain bench`. */
#ifndef CV_DEVICE_CUDA_QUEUE_TIMING_H
#define CV_DEVICE_CUDA_QUEUE_TIMING_H

#include "device/cuda/launcher.h"

/* These go around a launch or a library's call. They do nothing unless the back end has `kernel_times`. */
void cv_cuda_start_clock(cv_cuda *gpu);
void cv_cuda_stop_clock(cv_cuda *gpu, const char *name);

#endif
