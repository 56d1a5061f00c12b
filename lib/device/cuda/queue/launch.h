/* What a launcher may ask of the back end. kernels/launch.cuh has typed forms for CUDA C++. */
#ifndef CV_DEVICE_CUDA_QUEUE_LAUNCH_H
#define CV_DEVICE_CUDA_QUEUE_LAUNCH_H

#include "device/cuda/kernels/builtins.h"
#include "device/cuda/launcher.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Queues a kernel, with a copy of its one argument, of which it reads only the first `used_bytes`. The grid may get
 * fewer blocks than asked for, so a kernel must loop over its work, as CV_EACH does. */
void cv_cuda_launch(cv_cuda *gpu, cv_cuda_kernel kernel, int64_t blocks, int slices, const void *args,
                    size_t used_bytes);
/* Queues a copy or an addition. Its `end_tile` need not be set. */
void cv_cuda_move(cv_cuda *gpu, cv_move move);
/* Queues the writing of zeros, in so many slices. */
void cv_cuda_clear(cv_cuda *gpu, cv_place place, int slices, size_t bytes);

/* Small launches are held back for their neighbours. After this, all are on the stream. */
void cv_cuda_launch_held(cv_cuda *gpu);

/* Whether a move could go in one launch with these. */
bool cv_can_move_beside(const cv_move *moves, int count, cv_move move);
void cv_append_move(cv_move *moves, int *count, cv_move move);

#ifdef __cplusplus
}
#endif

#endif
