/* Running a plan on a GPU, and adding up what plans give. All of it goes to the backlog. */
#ifndef CV_DEVICE_CUDA_RUN_H
#define CV_DEVICE_CUDA_RUN_H

#include "device/backend.h"

/* As in cv_backend_ops. */
bool cv_cuda_run(cv_backend *backend, cv_plan *plan, const int64_t *rows, cv_error *err);
void cv_cuda_add(cv_backend *backend, void *to, const void *from, size_t bytes, cv_dtype dtype);
void cv_cuda_add_tree(cv_backend *backend, const cv_tree_sum *sum);

#endif
