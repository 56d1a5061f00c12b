/* The tables that the CUDA back end is opened with. lib/kernels/cuda has them. */
#ifndef CV_DEVICE_CUDA_KERNEL_SET_H
#define CV_DEVICE_CUDA_KERNEL_SET_H

#include "device/cuda/launcher.h"

/* One of NVIDIA's libraries, which the back end opens when a call first needs it. Only `name` and `version` are
 * required. An error is left in the back end. */
struct cv_cuda_library {
    const char *name;
    /* Makes a handle that works on the back end's main stream. */
    void *(*open)(cv_cuda *gpu);
    void (*close)(void *handle);
    long (*version)(cv_cuda *gpu);
    /* The lowest compute capability that it serves, as in 75 for 7.5. This needs no device. */
    int (*oldest_architecture)(void);
};

/* A launch costs more than a little work does. So neighbouring small launches become one *series*, in which a block
 * runs their kernels one after another on its slice. Each has an entry, followed by its argument. */
typedef struct {
    int kernel; /* its place among `kernels_in_series` */
    int words;  /* of the argument */
} cv_series_entry;

typedef struct {
    int64_t used;
    int64_t words[CV_MOST_ARG_BYTES / sizeof(int64_t) - 1];
} cv_series;

typedef struct {
    const cv_cuda_launcher *const *launchers; /* by primitive */
    int launcher_count;

    const cv_cuda_kernel *series_kernel;
    const cv_cuda_kernel *const *kernels_in_series; /* those that it can run; NULL after the last */

    /* By rule. Each takes a pointer to a cv_step_call, applies the rule to span blockIdx.y, and zeroes its gradients.
     */
    const cv_cuda_kernel *updates;
    int update_count;

    const cv_cuda_library *const *libraries;
    int library_count;
} cv_cuda_kernel_set;

#endif
