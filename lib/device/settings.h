/* What a back end is opened with. */
#ifndef CV_DEVICE_SETTINGS_H
#define CV_DEVICE_SETTINGS_H

#include <stdbool.h>

/* Whose kernels a GPU runs where NVIDIA's libraries have one, in the order of the words of trainer.kernels. */
typedef enum { CV_KERNELS_BY_SIZE, CV_OWN_KERNELS, CV_LIBRARY_KERNELS } cv_kernel_choice;

typedef struct {
    int threads;
    int threads_for_a_slice; /* if there are several; tiles are then larger */
    bool shares_small_loops; /* which is slower, but lets small tests reach the threads */
    double spin;             /* seconds that an idle thread stays awake */
    bool deterministic;
    int instruction_set; /* see device/cpu/processor.h */

    /* For CUDA: */
    int local_rank;
    cv_kernel_choice kernels;
    bool allows_tf32, uses_graphs;
    double timeout;
} cv_backend_settings;

#endif
