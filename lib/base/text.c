#include "base/base.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>

char *cv_format(cv_error *err, const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    if (length >= 0)
        return text;
    cv_fail(err, "out of memory");
    return NULL;
}

cv_short_text cv_bytes_text(double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB"};
    int unit = 0;
    for (; bytes >= 999.5 && unit + 1 < CV_COUNT(units); unit++)
        bytes /= 1000;
    cv_short_text brief;
    snprintf(brief.text, sizeof brief.text, "%.3g %s", bytes, units[unit]);
    return brief;
}

cv_short_text cv_seconds_text(double seconds)
{
    cv_short_text brief;
    int64_t whole = llround(fmin(seconds, 1e12));
    if (seconds < 59.95)
        snprintf(brief.text, sizeof brief.text, "%.1f s", seconds);
    else if (whole < 3600)
        snprintf(brief.text, sizeof brief.text, "%d min %02d s", (int)(whole / 60), (int)(whole % 60));
    else
        snprintf(brief.text, sizeof brief.text, "%d h %02d min", (int)(whole / 3600), (int)(whole / 60 % 60));
    return brief;
}

cv_short_text cv_real_text(double value)
{
    char digits[40];
    for (int precision = 15; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        if (strtod(digits, NULL) == value)
            break;
    }
    int mantissa = (int)strcspn(digits, "e");
    const char *point = strchr(digits, '.') || !isfinite(value) ? "" : ".0";
    cv_short_text brief;
    snprintf(brief.text, sizeof brief.text, "%.*s%s%s", mantissa, digits, point, digits + mantissa);
    return brief;
}

int cv_natural_compare(const char *a, const char *b)
{
    const char *p = a, *q = b;
    while (*p && *q) {
        if (isdigit((unsigned char)*p) && isdigit((unsigned char)*q)) {
            p += strspn(p, "0");
            q += strspn(q, "0");
            size_t m = strspn(p, "0123456789"), n = strspn(q, "0123456789");
            int order = m == n ? strncmp(p, q, m) : m < n ? -1 : 1;
            if (order)
                return order;
            p += m;
            q += n;
        } else if (*p == *q) {
            p++;
            q++;
        } else {
            break;
        }
    }
    return *p != *q ? (unsigned char)*p - (unsigned char)*q : strcmp(a, b);
}

enum { LONGEST_GUESS = 48 };

/* Insertions, deletions, changes and swaps of neighbours, ignoring case. */
static int edit_distance(const char *a, const char *b)
{
    int m = (int)strnlen(a, LONGEST_GUESS), n = (int)strnlen(b, LONGEST_GUESS);
    int cost[LONGEST_GUESS + 1][LONGEST_GUESS + 1] = {{0}};
    for (int i = 0; i <= m; i++)
        for (int j = 0; j <= n; j++) {
            int64_t best = i + j;
            if (i && j) {
                bool differs = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
                best = cv_min(cost[i - 1][j - 1] + differs, cv_min(cost[i - 1][j], cost[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = cv_min(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (int)best;
        }
    return cost[m][n];
}

void cv_spelling_offer(cv_spelling *spelling, const char *candidate)
{
    int length = (int)strlen(spelling->word), allowed = 1 + length / 4;
    int distance = edit_distance(spelling->word, candidate);
    /* A part of a longer name is a weaker match than any typo: `channels` for `out_channels`. */
    bool is_part = length >= 4 && strstr(candidate, spelling->word);
    if (distance > allowed && is_part)
        distance = allowed + 1;
    if ((is_part || (distance <= allowed && distance < length)) && (!spelling->best || distance < spelling->distance)) {
        spelling->best = candidate;
        spelling->distance = distance;
    }
    size_t used = strlen(spelling->choices);
    snprintf(spelling->choices + used, sizeof spelling->choices - used, "%s%s", spelling->offered++ ? ", " : "",
             candidate);
}

void cv_spelling_explain(const cv_spelling *spelling, cv_error *err)
{
    bool is_cut = strlen(spelling->choices) + 1 == sizeof spelling->choices;
    if (spelling->best)
        cv_error_append(err, "; did you mean '%s'?", spelling->best);
    else if (spelling->offered)
        cv_error_append(err, "; the choices are %s%s", spelling->choices, is_cut ? "..." : "");
}
