/* The kernels around cuDNN's convolutions. To cuDNN, a complex convolution is a real one on twice the channels, with a
 * channels-last filter. That filter, or its gradient, is in the call's scratch. */
#ifndef CV_OPS_CONV_CUDA_FILTER_H
#define CV_OPS_CONV_CUDA_FILTER_H

#include "device/cuda/launcher.h"

#ifdef __cplusplus
extern "C" {
#endif

/* From the weight, which is the second input, to one filter in the first slice's scratch. */
void cv_cuda_expand_filter(const cv_cuda_call *call);
/* From the filter's gradient in each slice's scratch to the weight's, which is the output. */
void cv_cuda_fold_filter(const cv_cuda_call *call);
/* Adds the third input to each pixel of the output. */
void cv_cuda_add_bias(const cv_cuda_call *call);

#ifdef __cplusplus
}
#endif

#endif
