/* A back end that checks another, one primitive at a time. */
#ifndef CV_KERNELS_COMPARISON_H
#define CV_KERNELS_COMPARISON_H

#include "device/backend.h"

/* How far a device's results for one primitive have been from the reference's, as a share of the largest. */
typedef struct {
    int64_t calls;
    double worst;
} cv_primitive_error;

/* It computes with `reference`, which must be the CPU's, and tries each call on `device` too. `errors` has an entry for
 * each duty of ops/registry.h. It borrows the device and the errors, and unless it fails, takes over the reference. */
cv_backend *cv_comparison_open(cv_backend *reference, cv_backend *device, cv_primitive_error *errors, cv_error *err);

#endif
