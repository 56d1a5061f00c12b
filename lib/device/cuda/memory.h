/* Device memory, and the way to and from it. */
#ifndef CV_DEVICE_CUDA_MEMORY_H
#define CV_DEVICE_CUDA_MEMORY_H

#include "device/cuda/state.h"

/* As in cv_backend_ops. */
void *cv_cuda_alloc(cv_backend *backend, size_t bytes, cv_error *err);
void cv_cuda_release(cv_backend *backend, void *data, size_t bytes);
void cv_cuda_upload(cv_backend *backend, void *to, const void *from, size_t bytes);
void cv_cuda_download(cv_backend *backend, void *to, const void *from, size_t bytes);

/* For memory that the run can do without. NULL if there is no room, which is no error. */
void *cv_cuda_alloc_if_it_fits(cv_cuda *gpu, size_t bytes);

/* Makes the buffer at least this large. If it has to grow, it becomes all zeros. */
bool cv_cuda_reserve(cv_cuda *gpu, cv_device_buffer *buffer, size_t bytes);

/* Ask before any work: an allocation that did not fit becomes an error only here. */
bool cv_cuda_has_its_memory(cv_cuda *gpu);

#endif
