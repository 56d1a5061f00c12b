/* The definitions of the two algorithms of convolution. conv.c chooses between them. */
#ifndef CV_OPS_CONV_PLAIN_ALGORITHMS_H
#define CV_OPS_CONV_PLAIN_ALGORITHMS_H

#include "device/cpu/kernel.h"

extern const cv_kernel CV_FOR_ISA(cv_direct_definition), CV_FOR_ISA(cv_winograd_definition);

#endif
