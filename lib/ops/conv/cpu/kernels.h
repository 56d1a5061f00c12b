/* The fast paths of convolution, in the order in which a call is offered to them after Winograd's. */
#ifndef CV_OPS_CONV_CPU_KERNELS_H
#define CV_OPS_CONV_CPU_KERNELS_H

#include "device/cpu/kernel.h"

extern const cv_kernel CV_FOR_ISA(cv_depthwise_kernel);
extern const cv_kernel CV_FOR_ISA(cv_direct_gradient_kernel);
extern const cv_kernel CV_FOR_ISA(cv_direct_kernel);

/* A linear layer with a weight too large for the cache. */
extern const cv_kernel CV_FOR_ISA(cv_whole_batch_kernel);

#endif
