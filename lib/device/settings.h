/* What a back end is opened with. */
#ifndef CV_DEVICE_SETTINGS_H
#define CV_DEVICE_SETTINGS_H

#include <stdbool.h>

typedef struct {
    int threads;
    int threads_for_a_slice; /* if there are several; tiles are then larger */
    bool shares_small_loops; /* which is slower, but lets small tests reach the threads */
    double spin;             /* seconds that an idle thread stays awake */
    bool deterministic;
    int instruction_set; /* see device/cpu/processor.h */

    /* For CUDA: */
    int local_rank;
    bool allows_tf32, uses_graphs;
    double timeout;
} cv_backend_settings;

#endif
