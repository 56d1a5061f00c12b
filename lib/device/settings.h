/* What a back end is opened with. */
#ifndef CV_DEVICE_SETTINGS_H
#define CV_DEVICE_SETTINGS_H

#include <stdbool.h>

typedef struct {
    int threads;
    double spin; /* seconds that an idle thread stays awake */
    bool deterministic;
    int instruction_set; /* see device/cpu/processor.h */

    /* For CUDA: */
    int local_rank;
    bool allows_tf32, uses_graphs;
    double timeout;
} cv_backend_settings;

#endif
