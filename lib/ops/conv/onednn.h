/* The kernel for any convolution that has no faster one, by oneDNN. */
#ifndef CV_OPS_CONV_ONEDNN_H
#define CV_OPS_CONV_ONEDNN_H

#include "device/cpu/kernel.h"

extern const cv_kernel cv_onednn_kernel;

/* Also names the library. The first call in a process fixes oneDNN's instruction set. */
void cv_onednn_configure(int instruction_set, cv_library *library);

#endif
