/* The tables that the CUDA back end is opened with. lib/kernels/cuda has them. */
#ifndef CV_DEVICE_CUDA_KERNEL_SET_H
#define CV_DEVICE_CUDA_KERNEL_SET_H

#include "device/cuda/launcher.h"

/* One of NVIDIA's libraries, which the back end opens once for all the launchers that name it. Only `name` and
 * `version` are required. An error is left in the back end. */
struct cv_cuda_library {
    const char *name;
    /* Makes a handle that works on the back end's stream. */
    void *(*open)(cv_cuda *gpu);
    void (*close)(void *handle);
    long (*version)(cv_cuda *gpu, void *handle);
    /* The lowest compute capability that it serves, as in 75 for 7.5. This needs no device. */
    int (*oldest_architecture)(void);
};

typedef struct {
    const cv_cuda_launcher *const *launchers; /* by primitive */
    int launcher_count;

    /* By rule. Each takes a cv_step_call, applies the rule to span blockIdx.y, and zeroes its gradients. */
    const cv_cuda_kernel *updates;
    int update_count;

    const cv_cuda_library *const *libraries;
    int library_count;
} cv_cuda_kernel_set;

#endif
