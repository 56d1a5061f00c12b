/* The CPU back end, without its kernels. Open it through lib/kernels, which has them. */
#ifndef CV_DEVICE_CPU_CPU_H
#define CV_DEVICE_CPU_CPU_H

#include "device/cpu/kernel_set.h"

/* Borrows the set, which must be that of the settings' instruction set. */
cv_backend *cv_cpu_create(const cv_backend_settings *settings, const cv_kernel_set *set, cv_error *err);

#endif
