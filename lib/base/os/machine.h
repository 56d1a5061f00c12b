/* How much of the machine this process may use. */
#ifndef CV_BASE_OS_MACHINE_H
#define CV_BASE_OS_MACHINE_H

#include "base/os/cgroup.h"

/* How many processors this process may use, by its affinity and its cgroup's quota. */
int cv_core_count(void);

/* How long a thread should wait busily, where so many share those processors. */
double cv_spin_seconds(int busy_threads);

/* The bytes that this process may fill: the machine's memory, or its cgroup's limit. */
cv_limit cv_memory_limit(void);

/* The most that it has had resident; 0 if the kernel does not say. */
double cv_peak_memory_bytes(void);

#endif
