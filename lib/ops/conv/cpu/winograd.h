/* The kernel for complex convolutions with 3 or 3 x 3 taps, and their gradients. winograd_pass.h has the method. */
#ifndef CV_OPS_CONV_CPU_WINOGRAD_H
#define CV_OPS_CONV_CPU_WINOGRAD_H

#include "device/cpu/kernel.h"

extern const cv_kernel CV_FOR_ISA(cv_winograd_kernel);

#endif
