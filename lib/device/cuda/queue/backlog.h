/* Work that has been asked for, and is not on a stream yet. It is put off until a whole step is known, so that the step
 * can be one upload and one graph. */
#ifndef CV_DEVICE_CUDA_QUEUE_BACKLOG_H
#define CV_DEVICE_CUDA_QUEUE_BACKLOG_H

#include "device/cuda/state.h"

/* It only queues launches, and always the same ones for the same data. */
typedef void cv_cuda_command(cv_cuda *gpu, const void *data);

/* Copies the data. A graph is known by those bytes, so any padding in them must be zeros. */
void cv_cuda_defer(cv_cuda *gpu, cv_cuda_command *command, const void *data, size_t bytes);

/* An upload lands before all the work of its backlog. So it begins a new backlog, unless it `may_overtake`: then no
 * work so far may touch its place. */
void cv_cuda_defer_upload(cv_cuda *gpu, void *to, const void *from, size_t bytes, bool may_overtake);

/* Puts the backlog on the compute stream. */
void cv_cuda_flush(cv_cuda *gpu);
/* Does that, and waits for all work as cv_cuda_wait does. */
bool cv_cuda_finish(cv_cuda *gpu);

#endif
