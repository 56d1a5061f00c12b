/* Comparing texts, and making them from numbers. */
#ifndef CV_BASE_TEXT_H
#define CV_BASE_TEXT_H

#include "base/error.h"

#include <string.h>

/* False if either is NULL. */
static inline bool cv_equal(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

/* The case matters. */
static inline bool cv_starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Like strcmp, but orders runs of digits by value: "a2" before "a10". */
int cv_natural_compare(const char *a, const char *b);

/* Whether `text` ends so, whatever the case. */
bool cv_ends_with(const char *text, const char *end);

/* `ends` finishes with NULL. */
bool cv_ends_with_any(const char *text, const char *const *ends);

/* Like sprintf, into memory that the caller frees. */
char *cv_format(cv_error *err, const char *format, ...) CV_PRINTF(2);

/* A short string returned by value, for use as `cv_bytes_text(n).text` within one expression. */
typedef struct {
    char text[192];
} cv_short_text;

/* Such as "1.25 MB". */
cv_short_text cv_bytes_text(double bytes);

/* Such as "4.2 s", "3 min 05 s" or "2 h 10 min". */
cv_short_text cv_seconds_text(double seconds);

/* The shortest digits that read back as `value`, in a form that YAML 1.1 also takes for a float. */
cv_short_text cv_real_text(double value);

#endif
