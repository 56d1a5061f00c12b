#include "base/base.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

void cv_eventcount_notify(cv_eventcount *bell)
{
    atomic_fetch_add(&bell->rings, 1);
    if (atomic_load(&bell->sleepers))
        syscall(SYS_futex, &bell->rings, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

bool cv_eventcount_wait(cv_eventcount *bell, unsigned seen, double spin, double sleep)
{
    /* Yielding keeps the wait cheap for whoever else needs this core. */
    for (double end = cv_seconds() + spin; cv_seconds() < end; sched_yield())
        for (int i = 0; i < 256; i++)
            if (atomic_load(&bell->rings) != seen)
                return true;
    struct timespec limit = {(time_t)sleep, (long)(1e9 * (sleep - (double)(time_t)sleep))};
    atomic_fetch_add(&bell->sleepers, 1);
    syscall(SYS_futex, &bell->rings, FUTEX_WAIT, seen, &limit, NULL, 0);
    atomic_fetch_sub(&bell->sleepers, 1);
    return atomic_load(&bell->rings) != seen;
}
