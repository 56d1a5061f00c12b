/* An event count: a counter to wait on. In shared memory it works between processes. This header is for C only.
 *
 * A waiter reads the count, looks for work, and if there is none waits for the count to differ from what it read. So a
 * notification that comes between the look and the wait is not lost. */
#ifndef CV_BASE_OS_EVENTCOUNT_H
#define CV_BASE_OS_EVENTCOUNT_H

#include <stdatomic.h>
#include <stdbool.h>

/* Start from zeros. */
typedef struct {
    atomic_uint rings;    /* the count of notifications */
    atomic_uint sleepers; /* while there are none, a notification needs no system call */
} cv_eventcount;

void cv_eventcount_notify(cv_eventcount *event);

/* Waits until the count differs from `seen`: busily for `spin_seconds`, then asleep for at most `sleep_seconds`. False
 * if it is still the same. */
bool cv_eventcount_wait(cv_eventcount *event, unsigned seen, double spin_seconds, double sleep_seconds);

#endif
