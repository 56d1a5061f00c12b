/* CUDA graphs of work that repeats. */
#ifndef CV_DEVICE_CUDA_QUEUE_GRAPHS_H
#define CV_DEVICE_CUDA_QUEUE_GRAPHS_H

#include "device/cuda/state.h"

/* Queues what `launch` does, which must be the same for the same key. The second time that a key comes, that is
 * captured, and from then on it is replayed. */
void cv_cuda_launch_by_key(cv_cuda *gpu, cv_hash key, void (*launch)(cv_cuda *gpu));

/* For when addresses have changed their meaning. The device must be idle. */
void cv_cuda_forget_graphs(cv_cuda *gpu);

#endif
