/* The copy through a view, for other launchers. */
#ifndef CV_OPS_COPY_CUDA_COPY_H
#define CV_OPS_COPY_CUDA_COPY_H

#include "device/cuda/launcher.h"
#include "ops/copy/view.h"

#ifdef __cplusplus
extern "C" {
#endif

extern const cv_cuda_launcher cv_copy_launcher;

/* `from` and `to` stand in for the call's first input and first output. */
void cv_cuda_copy_view(const cv_cuda_call *call, const cv_view *view, cv_place from, cv_place to);

#ifdef __cplusplus
}
#endif

#endif
