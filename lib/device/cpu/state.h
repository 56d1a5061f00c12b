/* What the CPU back end's files share. */
#ifndef CV_DEVICE_CPU_STATE_H
#define CV_DEVICE_CPU_STATE_H

#include "base/os/threads.h"
#include "device/cpu/kernel_set.h"
#include "device/cpu/memory.h"

typedef struct {
    cv_backend base;
    const cv_kernel_set *set;
    cv_threads *pool;
    cv_error error; /* of a step, which has no other way to report one */

    /* These hold nothing between runs, so all plans share them, and they stay in cache. */
    cv_cpu_buffer packed;
    cv_cpu_buffer workspace; /* an equal part for each thread */

    bool backwards; /* how the latest run went through the slices */
} cv_cpu;

#endif
