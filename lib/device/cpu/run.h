/* Runs a plan: threads share out its slices, and take each slice through all the calls a tile at a time. */
#ifndef CV_DEVICE_CPU_RUN_H
#define CV_DEVICE_CPU_RUN_H

#include "device/cpu/kernel.h"

bool cv_cpu_run(cv_backend *backend, cv_plan *plan, const int64_t *rows, cv_error *err);

/* For a whole-batch kernel, which divides its own work: shares items among the threads, each with its scratch. */
typedef void cv_item_function(const void *context, int item, void *scratch);
void cv_cpu_share_out(const cv_whole_batch *whole, int items, cv_item_function *function, const void *context);

#endif
