/* The monotonic clock, and the pause between two polls. */
#include "base/os/clock.h"

#include <sched.h>
#include <time.h>

#define YIELDING_SECONDS 0.02   /* how long a wait only yields, before it starts to sleep */
#define LONGEST_GAP_SECONDS 0.5 /* a longer gap between polls is taken for a suspension, and counts as this much */
enum { SLEEP_NANOSECONDS = 50 * 1000 };

double cv_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool cv_patience_wait(cv_patience *patience, double limit)
{
    const struct timespec pause = {.tv_nsec = SLEEP_NANOSECONDS};
    if (patience->waited < YIELDING_SECONDS)
        sched_yield();
    else
        nanosleep(&pause, NULL);

    double now = cv_seconds();
    if (patience->last_poll > 0) {
        double gap = now - patience->last_poll;
        patience->waited += gap < LONGEST_GAP_SECONDS ? gap : LONGEST_GAP_SECONDS;
    }
    patience->last_poll = now;

    return patience->waited < limit;
}
