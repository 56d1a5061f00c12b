/* Small macros and integer arithmetic that C lacks. */
#ifndef CV_BASE_COMMON_H
#define CV_BASE_COMMON_H

#include <stdint.h>

#define CV_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define CV_PI 3.14159265358979323846

/* Has the compiler check a function's arguments against the format that is argument number `format_at`. */
#define CV_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

static inline int64_t cv_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t cv_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t cv_ceil_div(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

static inline int64_t cv_round_up(int64_t a, int64_t multiple)
{
    return cv_ceil_div(a, multiple) * multiple;
}

#endif
