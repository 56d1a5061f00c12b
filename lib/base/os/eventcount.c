/* An event count, on Linux's futex. */
#include "base/os/eventcount.h"

#include "base/os/clock.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { POLLS_BETWEEN_YIELDS = 256 };

void cv_eventcount_notify(cv_eventcount *event)
{
    atomic_fetch_add(&event->rings, 1);
    if (atomic_load(&event->sleepers) > 0)
        syscall(SYS_futex, &event->rings, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

static bool spin_until_changed(cv_eventcount *event, unsigned seen, double seconds)
{
    double deadline = cv_seconds() + seconds;
    while (cv_seconds() < deadline) {
        for (int i = 0; i < POLLS_BETWEEN_YIELDS; i++)
            if (atomic_load(&event->rings) != seen)
                return true;

        /* Yielding keeps the wait cheap for whoever else needs this core. */
        sched_yield();
    }
    return false;
}

/* The kernel compares the count with `seen` before it lets the thread sleep. */
static void sleep_until_changed(cv_eventcount *event, unsigned seen, double seconds)
{
    time_t whole_seconds = (time_t)seconds;
    struct timespec timeout = {.tv_sec = whole_seconds, .tv_nsec = (long)(1e9 * (seconds - (double)whole_seconds))};

    atomic_fetch_add(&event->sleepers, 1);
    syscall(SYS_futex, &event->rings, FUTEX_WAIT, seen, &timeout, NULL, 0);
    atomic_fetch_sub(&event->sleepers, 1);
}

bool cv_eventcount_wait(cv_eventcount *event, unsigned seen, double spin_seconds, double sleep_seconds)
{
    if (spin_until_changed(event, seen, spin_seconds))
        return true;

    sleep_until_changed(event, seen, sleep_seconds);
    return atomic_load(&event->rings) != seen;
}
