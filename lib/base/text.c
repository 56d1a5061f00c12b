/* Comparing texts, and making them from numbers. */
#include "base/text.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { SECONDS_IN_MINUTE = 60, MINUTES_IN_HOUR = 60 };

/* Compares the runs of digits at *a and *b by value, and moves past both. */
static int compare_numbers(const char **a, const char **b)
{
    const char *a_digits = *a + strspn(*a, "0");
    const char *b_digits = *b + strspn(*b, "0");
    size_t a_length = strspn(a_digits, "0123456789");
    size_t b_length = strspn(b_digits, "0123456789");
    *a = a_digits + a_length;
    *b = b_digits + b_length;

    if (a_length != b_length)
        return a_length < b_length ? -1 : 1;
    return strncmp(a_digits, b_digits, a_length);
}

int cv_natural_compare(const char *a, const char *b)
{
    const char *a_rest = a;
    const char *b_rest = b;
    while (*a_rest && *b_rest) {
        if (isdigit((unsigned char)*a_rest) && isdigit((unsigned char)*b_rest)) {
            int order = compare_numbers(&a_rest, &b_rest);
            if (order != 0)
                return order;
        } else if (*a_rest == *b_rest) {
            a_rest++;
            b_rest++;
        } else {
            break;
        }
    }

    if (*a_rest != *b_rest)
        return (unsigned char)*a_rest - (unsigned char)*b_rest;

    /* They differ at most in leading zeros, as "a01" and "a1" do. */
    return strcmp(a, b);
}

bool cv_ends_with(const char *text, const char *end)
{
    size_t text_length = strlen(text);
    size_t end_length = strlen(end);
    return text_length >= end_length && strcasecmp(text + text_length - end_length, end) == 0;
}

bool cv_ends_with_any(const char *text, const char *const *ends)
{
    for (int i = 0; ends[i]; i++)
        if (cv_ends_with(text, ends[i]))
            return true;
    return false;
}

char *cv_format(cv_error *err, const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);

    if (length < 0) {
        cv_fail(err, "out of memory");
        return NULL;
    }
    return text;
}

cv_short_text cv_bytes_text(double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB"};
    const double rounds_to_1000 = 999.5;

    int unit = 0;
    while (bytes >= rounds_to_1000 && unit + 1 < CV_COUNT(units)) {
        bytes /= 1000;
        unit++;
    }

    cv_short_text result;
    snprintf(result.text, sizeof result.text, "%.3g %s", bytes, units[unit]);
    return result;
}

cv_short_text cv_seconds_text(double seconds)
{
    const double rounds_to_a_minute = 59.95;
    const double longest = 1e12; /* so that the hours fit an int */

    int64_t whole_seconds = llround(fmin(seconds, longest));
    int64_t minutes = whole_seconds / SECONDS_IN_MINUTE;
    int64_t hours = minutes / MINUTES_IN_HOUR;

    cv_short_text result;
    if (seconds < rounds_to_a_minute)
        snprintf(result.text, sizeof result.text, "%.1f s", seconds);
    else if (hours == 0)
        snprintf(result.text, sizeof result.text, "%d min %02d s", (int)minutes,
                 (int)(whole_seconds % SECONDS_IN_MINUTE));
    else
        snprintf(result.text, sizeof result.text, "%d h %02d min", (int)hours, (int)(minutes % MINUTES_IN_HOUR));
    return result;
}

cv_short_text cv_real_text(double value)
{
    char digits[40];
    for (int precision = DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        if (strtod(digits, NULL) == value)
            break;
    }

    /* YAML 1.1 wants a point, even before an exponent: 1.0e-05. */
    bool needs_point = isfinite(value) && !strchr(digits, '.');
    int mantissa_length = (int)strcspn(digits, "e");
    const char *exponent = digits + mantissa_length;

    cv_short_text result;
    snprintf(result.text, sizeof result.text, "%.*s%s%s", mantissa_length, digits, needs_point ? ".0" : "", exponent);
    return result;
}
