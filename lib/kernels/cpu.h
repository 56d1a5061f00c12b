/* The CPU back end, with every primitive's kernels and every optimiser's update rule. */
#ifndef CV_KERNELS_CPU_H
#define CV_KERNELS_CPU_H

#include "device/cpu/kernel.h"
#include "device/cpu/processor.h"

cv_backend *cv_cpu_open(const cv_backend_settings *settings, cv_error *err);

/* For work outside a program: the kernel that this processor would run. */
const cv_kernel *cv_cpu_best_kernel(const cv_call *call, cv_error *err);

#endif
