/* The CUDA back end's errors, and waiting for the device. All of these are false once there has been an error. */
#ifndef CV_DEVICE_CUDA_STATUS_H
#define CV_DEVICE_CUDA_STATUS_H

#include "device/cuda/state.h"

/* These keep a bad status as the error, unless there is an earlier one. */
bool cv_cuda_check(cv_cuda *gpu, cudaError_t status, const char *action);
bool cv_cuda_check_library(cv_cuda *gpu, int status, const char *library, const char *action);
bool cv_cuda_status(cv_backend *backend, cv_error *err);

/* Makes one that orders streams, and tells no time. */
bool cv_cuda_create_event(cv_cuda *gpu, cudaEvent_t *event);
bool cv_cuda_record(cv_cuda *gpu, cudaEvent_t event, cudaStream_t stream);
/* What is queued on `later` from now on waits for what is on `earlier`. */
void cv_cuda_order_streams(cv_cuda *gpu, cudaStream_t earlier, cudaStream_t later, cudaEvent_t event);

/* Waits for an event, but no longer than the timeout, and not for a peer that is lost. */
bool cv_cuda_wait(cv_cuda *gpu, cudaEvent_t event);

#endif
