/* What a launcher may ask of the back end. launch.cuh has typed forms for CUDA C++. */
#ifndef CV_DEVICE_CUDA_LAUNCH_H
#define CV_DEVICE_CUDA_LAUNCH_H

#include "device/cuda/launcher.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Queues a kernel, with a copy of its one argument. The grid may get fewer blocks than asked for, so a kernel must loop
 * over its work, as CV_EACH does. */
void cv_cuda_launch(cv_cuda *gpu, cv_cuda_kernel kernel, int64_t blocks, int slices, const void *args);
/* Queues the writing of zeros. */
void cv_cuda_clear(cv_cuda *gpu, void *data, size_t bytes);

/* For a library, which needs a slice's row count on the host. */
int64_t cv_rows_of(const cv_cuda_call *call, int slice);

#ifdef __cplusplus
}
#endif

#endif
