/* The tables that the CPU back end is opened with. lib/kernels has a set for each instruction set. */
#ifndef CV_DEVICE_CPU_KERNEL_SET_H
#define CV_DEVICE_CPU_KERNEL_SET_H

#include "device/cpu/kernel.h"
#include "device/step_call.h"

/* A run of one tensor's floats. */
typedef struct {
    float *weights, *gradients, *slots[CV_MAX_SLOTS];
    int64_t count;
} cv_update_target;

/* Applies one optimiser's rule, and zeroes the gradients. False if a result is not finite. */
typedef bool cv_update_kernel(const cv_step_call *call, const cv_span *span, const cv_update_target *target);

typedef struct {
    const cv_kernel *const *kernels; /* by primitive */
    int kernel_count;
    cv_update_kernel *const *updates; /* by rule */
    int update_count;

    void (*add)(void *to, const void *from, size_t bytes, cv_dtype dtype);
    double (*sum_squares)(const float *values, int64_t count);
} cv_kernel_set;

#endif
