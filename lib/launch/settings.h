/* How a job is to be launched. The settings hold no pointers, since they pass between processes. */
#ifndef CV_LAUNCH_SETTINGS_H
#define CV_LAUNCH_SETTINGS_H

#include "base/hash.h"
#include "device/settings.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    int ranks;   /* 0 for auto */
    int threads; /* of each rank; 0 for auto */
    int slices;  /* no rank needs more threads than it has slices */

    bool deterministic;
    bool uses_cuda;
    cv_kernel_choice kernels;
    bool allows_tf32;
    bool uses_graphs;

    bool stops_gently;   /* a signal asks the job to stop, and does not kill it */
    double timeout;      /* seconds that a rank may be silent */
    size_t result_bytes; /* if the result may be larger than a few megabytes, by how much */

    /* What all ranks must agree on. */
    cv_hash spec;
    cv_hash data;
} cv_launch_settings;

#endif
