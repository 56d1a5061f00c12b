/* Numbers and special words, as spreadsheets, NumPy and R write them. */
#include "formats/delimited/cell.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_NUMBER = 127 };

/* Such as +2i or -2j. */
static bool parse_imaginary(const char *text, double *value)
{
    if (*text != '+' && *text != '-')
        return false;

    char *end;
    *value = strtod(text, &end);
    return end > text && (cv_equal(end, "i") || cv_equal(end, "j"));
}

bool cv_cell_parse_number(const char *cell, cv_cell_number *number)
{
    size_t length = strlen(cell);
    if (length == 0 || length > LONGEST_NUMBER || strspn(cell, "0123456789+-.,eEij()") != length)
        return false;

    char copy[LONGEST_NUMBER + 1];
    for (size_t i = 0; i <= length; i++)
        copy[i] = (char)(cell[i] == ',' ? '.' : cell[i]);

    const char *start = copy;
    bool is_in_brackets = copy[0] == '(' && copy[length - 1] == ')';
    if (is_in_brackets) {
        start++;
        copy[length - 1] = '\0';
    }

    char *end;
    *number = (cv_cell_number){.real = strtod(start, &end)};
    if (end == start)
        return false;
    if (*end == '\0')
        return !is_in_brackets; /* a spreadsheet's (2.5) may be negative */

    number->is_complex = true;
    return parse_imaginary(end, &number->imaginary);
}

bool cv_cell_is_number(const char *cell)
{
    cv_cell_number number;
    return cv_cell_parse_number(cell, &number);
}

static bool is_among(const char *cell, const char *const *words, int count)
{
    for (int i = 0; i < count; i++)
        if (strcasecmp(cell, words[i]) == 0)
            return true;
    return false;
}

bool cv_cell_is_missing(const char *cell)
{
    static const char *const words[] = {
        "", "na", "n/a", "#n/a", "nan", "null", "-", "?", "inf", "-inf", "#div/0!", "#value!",
    };
    return is_among(cell, words, CV_COUNT(words));
}

bool cv_cell_names_labels(const char *cell)
{
    static const char *const words[] = {"label", "labels", "class", "target", "category", "group"};
    return is_among(cell, words, CV_COUNT(words));
}
