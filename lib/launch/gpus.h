/* Loading the CUDA module, and counting GPUs. Where a count is 0, `why_not` says why. */
#ifndef CV_LAUNCH_GPUS_H
#define CV_LAUNCH_GPUS_H

#include "base/error.h"
#include "comm/modules.h"

/* First takes out of the environment what would change the module's arithmetic. */
const cv_cuda_functions *cv_cuda_load(bool is_on_one_host, cv_error *err);

/* Whether there is any sign of a GPU. This is quick, where loading CUDA takes time. */
bool cv_gpus_are_likely(void);

int cv_gpus_count(cv_error *why_not);

/* For a process that will fork workers, since CUDA's state does not survive a fork. */
int cv_gpus_count_in_child(cv_error *why_not);

/* Hides all but so many of the visible GPUs from this process and its children. CUDA must not be loaded yet. */
bool cv_gpus_keep(int first, int count, cv_error *err);

#endif
