/* The limits that Linux's control groups put on this process. */
#ifndef CV_BASE_OS_CGROUP_H
#define CV_BASE_OS_CGROUP_H

#include <stdint.h>

typedef struct {
    int64_t amount;
    uint64_t group; /* equal for the processes of a host that share the limit; 0 if it is the whole machine's */
} cv_limit;

/* The tightest limit of this process's cgroup and its parents; an amount of 0 is none. `root` is the folder that holds
 * proc and sys, so "" for the real ones. */
cv_limit cv_cgroup_cores(const char *root);
cv_limit cv_cgroup_memory(const char *root);

#endif
