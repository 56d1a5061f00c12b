/* The CPU back end, with every primitive's kernels and every optimiser's update rule. */
#ifndef CV_KERNELS_CPU_H
#define CV_KERNELS_CPU_H

#include "device/backend.h"
#include "device/cpu/processor.h"

/* Applies the settings to every library. The first call in a process fixes oneDNN's instruction set. */
cv_backend *cv_cpu_open(const cv_backend_settings *settings, cv_error *err);

#endif
