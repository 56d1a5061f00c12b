/* What the launchers of NVIDIA's libraries need from the back end. */
#ifndef CV_DEVICE_CUDA_LIBRARIES_H
#define CV_DEVICE_CUDA_LIBRARIES_H

#include "device/cuda/state.h"

/* With this many real multiply-adds, one slice keeps a large GPU busy for far longer than a launch takes. It follows
 * from an H100's published rate, and has not been measured. */
#define CV_LIBRARY_MULTIPLY_ADDS 2e9

/* Whether a call goes to its library, by trainer.kernels. The answer must follow from a full slice's shape alone. */
bool cv_cuda_prefers_library(const cv_cuda_call *call, bool slice_fills_a_gpu);

/* Opens the library if need be. NULL if it has no handle, and after an error. */
void *cv_cuda_handle_of(cv_cuda *gpu, const cv_cuda_library *library);
void cv_cuda_close_libraries(cv_cuda *gpu);

/* A library needs a slice's row count on the host. */
int64_t cv_rows_of(const cv_cuda_call *call, int slice);

/* These go around each call that queues a library's work. */
void cv_cuda_begin_library_call(cv_cuda *gpu);
void cv_cuda_end_library_call(cv_cuda *gpu, const char *name);

#endif
