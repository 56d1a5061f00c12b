/* The monotonic clock, and the pause between two polls. */
#include "base/os/clock.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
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

bool cv_duration_parse(const char *text, double *seconds)
{
    enum { MOST_FIELDS = 4, MOST_DIGITS = 9 };
    double fields[MOST_FIELDS];
    int count = 0;
    for (;;) {
        size_t digits = strspn(text, "0123456789");
        if (digits == 0 || digits > MOST_DIGITS || count == MOST_FIELDS)
            return false;
        fields[count++] = (double)strtol(text, NULL, 10);

        text += digits;
        if (*text != ':')
            break;
        text++;
    }
    if (*text != '\0' || count < MOST_FIELDS - 1)
        return false;

    double days = count == MOST_FIELDS ? fields[0] : 0;
    double hours = fields[count - 3];
    double minutes = fields[count - 2];
    double odd_seconds = fields[count - 1];
    *seconds = ((days * 24 + hours) * 60 + minutes) * 60 + odd_seconds;
    return minutes < 60 && odd_seconds < 60;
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
