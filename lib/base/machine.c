#include "base/base.h"

#include <sched.h>
#include <time.h>
#include <unistd.h>

double cv_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool cv_patience_wait(cv_patience *patience, double limit)
{
    const double awake = 0.02, longest_gap = 0.5;
    if (patience->waited < awake)
        sched_yield();
    else
        nanosleep(&(struct timespec){0, 50000}, NULL);
    double now = cv_seconds(), gap = patience->before > 0 ? now - patience->before : 0;
    patience->waited += gap < longest_gap ? gap : longest_gap;
    patience->before = now;
    return patience->waited < limit;
}

/* A container limited to two cores of a large host still sees them all. */
int cv_core_count(void)
{
    cpu_set_t allowed;
    bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    int64_t cores = known ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    int64_t quota = cv_cgroup_cores("").amount;
    return (int)cv_max(1, quota ? cv_min(cores, quota) : cores);
}

cv_limit cv_memory_limit(void)
{
    cv_limit machine = {.amount = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)};
    cv_limit cgroup = cv_cgroup_memory("");
    return cgroup.amount && cgroup.amount < machine.amount ? cgroup : machine;
}
