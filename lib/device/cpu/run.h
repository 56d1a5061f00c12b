/* Runs a plan: threads share out its slices, and take each slice through all the calls a tile at a time.
 * Those that are left without a slice help the others, through share.h. */
#ifndef CV_DEVICE_CPU_RUN_H
#define CV_DEVICE_CPU_RUN_H

#include "device/cpu/kernel.h"

bool cv_cpu_run(cv_backend *backend, cv_plan *plan, const int64_t *rows, cv_error *err);

#endif
