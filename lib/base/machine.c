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

/* A container limited to two cores of a large host still sees them all. Zero if there is no quota. */
static int64_t cgroup_cores(void)
{
    cv_error ignored;
    char *text = cv_file_read("/sys/fs/cgroup/cpu.max", 256, NULL, &ignored), *rest;
    if (!text) return 0;
    int64_t quota = strtoll(text, &rest, 10), period = strtoll(rest, NULL, 10);
    free(text);
    return quota > 0 && period > 0 ? cv_ceil_div(quota, period) : 0;
}

int cv_core_count(void)
{
    cpu_set_t allowed;
    bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    int64_t cores = known ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN), quota = cgroup_cores();
    return (int)cv_max(1, quota ? cv_min(cores, quota) : cores);
}
