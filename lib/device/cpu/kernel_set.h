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
    /* By primitive. One that it lacks has no `run`, and the portable set has no table of fast paths. */
    const cv_kernel *const *definitions, *const *fast_paths;
    int kernel_count;
    cv_update_kernel *const *updates; /* by rule */
    int update_count;

    cv_add_function *add;
    double (*sum_squares)(const float *values, int64_t count);
} cv_kernel_set;

#endif
