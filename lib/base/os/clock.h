/* Telling the time, and waiting with a deadline. */
#ifndef CV_BASE_OS_CLOCK_H
#define CV_BASE_OS_CLOCK_H

#include <stdbool.h>

/* Since some fixed moment. It never goes back. */
double cv_seconds(void);

/* Reads HH:MM:SS or DD:HH:MM:SS. False for anything else, and for 60 or more minutes or seconds. */
bool cv_duration_parse(const char *text, double *seconds);

/* The wait of a loop that polls. Start from zeros. Gaps in which the process was suspended do not count towards its
 * deadline. */
typedef struct {
    double waited;    /* seconds so far */
    double last_poll; /* by cv_seconds; 0 before the first */
} cv_patience;

/* Yields at first, and later sleeps briefly. False once `limit` seconds have been waited. */
bool cv_patience_wait(cv_patience *patience, double limit);

#endif
