/* Device memory, and the way to and from it. */
#ifndef CV_DEVICE_CUDA_MEMORY_H
#define CV_DEVICE_CUDA_MEMORY_H

#include "device/cuda/state.h"

/* As in cv_backend_ops. */
void *cv_cuda_alloc(cv_backend *backend, size_t bytes, cv_error *err);
void cv_cuda_release(cv_backend *backend, void *data, size_t bytes);
void cv_cuda_copy(cv_backend *backend, void *to, const void *from, size_t bytes);
void cv_cuda_upload(cv_backend *backend, void *to, const void *from, size_t bytes);
void cv_cuda_download(cv_backend *backend, void *to, const void *from, size_t bytes);

/* The pinned buffers, and their stream. */
bool cv_cuda_open_uploads(cv_cuda *gpu);
void cv_cuda_close_uploads(cv_cuda *gpu);

#endif
