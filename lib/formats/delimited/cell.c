/* Numbers and special words, as spreadsheets, instruments, NumPy, pandas, MATLAB and R write them. */
#include "formats/delimited/cell.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define TYPESET_MINUS "\xe2\x88\x92"

enum { LONGEST_TERM = 127 };

static const char *pass_digits(const char *at)
{
    while (*at >= '0' && *at <= '9')
        at++;
    return at;
}

static const char *pass_spaces(const char *at)
{
    while (*at == ' ')
        at++;
    return at;
}

/* Turns `sign` over if there is a minus. */
static const char *pass_sign(const char *at, int *sign)
{
    if (*at == '+')
        return at + 1;

    bool is_typeset = *at == *TYPESET_MINUS && cv_starts_with(at, TYPESET_MINUS);
    if (*at != '-' && !is_typeset)
        return at;

    *sign = -*sign;
    return is_typeset ? at + strlen(TYPESET_MINUS) : at + 1;
}

static const char *pass_exponent(const char *at)
{
    if (*at != 'e' && *at != 'E')
        return at;

    const char *digits = at[1] == '+' || at[1] == '-' ? at + 2 : at + 1;
    const char *end = pass_digits(digits);
    return end > digits ? end : at;
}

/* Passes nothing if there are no digits, or too many. */
static const char *pass_term(const char *at, int sign, cv_cell_term *term)
{
    *term = (cv_cell_term){.sign = sign, .digits = at};

    const char *mark = pass_digits(at);
    bool has_mark = *mark == '.' || *mark == ',';
    const char *end = has_mark ? pass_digits(mark + 1) : mark;
    bool has_digits = end - at > (has_mark ? 1 : 0);
    end = pass_exponent(end);
    if (!has_digits || end - at > LONGEST_TERM)
        return at;

    term->length = (int)(end - at);
    term->mark = has_mark ? mark : NULL;
    return end;
}

static bool is_unit_letter(char letter)
{
    return letter == 'i' || letter == 'j';
}

/* What follows a real part, such as +2i or + -2j. Passes nothing if it is not there. */
static const char *pass_imaginary_part(const char *start, cv_cell_term *term)
{
    int sign = 1;
    const char *at = pass_spaces(start);
    const char *after_sign = pass_sign(at, &sign);
    if (after_sign == at)
        return start;

    at = pass_sign(pass_spaces(after_sign), &sign);
    at = pass_term(at, sign, term);
    return is_unit_letter(*at) ? at + 1 : start;
}

/* NULL if there is no number. */
static const char *pass_number(const char *at, cv_cell_number *number)
{
    int sign = 1;
    cv_cell_term first;
    at = pass_sign(at, &sign);
    at = pass_term(at, sign, &first);

    if (is_unit_letter(*at)) {
        *number = (cv_cell_number){.imaginary = first};
        return at + 1;
    }
    if (first.length == 0)
        return NULL;

    cv_cell_term second;
    const char *end = *at ? pass_imaginary_part(at, &second) : at;
    *number = (cv_cell_number){.real = first};
    if (end > at)
        number->imaginary = second;
    return end;
}

bool cv_cell_parse_number(const char *cell, cv_cell_number *number)
{
    bool is_in_brackets = *cell == '(';
    const char *end = pass_number(pass_spaces(is_in_brackets ? cell + 1 : cell), number);
    if (!end)
        return false;
    if (!is_in_brackets)
        return *end == '\0';

    /* A spreadsheet's (2.5) may be negative. */
    return cv_cell_is_complex(number) && cv_equal(pass_spaces(end), ")");
}

bool cv_cell_is_number(const char *cell)
{
    cv_cell_number number;
    return cv_cell_parse_number(cell, &number);
}

double cv_cell_value(const cv_cell_term *term)
{
    if (term->length == 0)
        return term->sign;
    if (!term->mark || *term->mark == '.')
        return term->sign * strtod(term->digits, NULL);

    char copy[LONGEST_TERM + 1] = {0};
    memcpy(copy, term->digits, term->length);
    copy[term->mark - term->digits] = '.';
    return term->sign * strtod(copy, NULL);
}

bool cv_cell_is_integer(const char *cell)
{
    int sign = 1;
    const char *digits = pass_sign(cell, &sign);
    return *digits && *pass_digits(digits) == '\0';
}

bool cv_cell_is_imaginary_unit(const char *cell)
{
    return is_unit_letter(cell[0]) && cell[1] == '\0';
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
        "",    "na",   "n/a",  "#n/a",     "<na>",      "nan",     "-nan",    "null",  "none",  "-",      "?",
        "inf", "-inf", "+inf", "infinity", "-infinity", "#div/0!", "#value!", "#num!", "#ref!", "#name?",
    };
    return is_among(cell, words, CV_COUNT(words));
}

bool cv_cell_is_word(const char *cell)
{
    bool has_only_numerals = strspn(cell, "0123456789+-.,'()%$ ") == strlen(cell);
    return !has_only_numerals && !cv_cell_is_number(cell) && !cv_cell_is_missing(cell);
}

bool cv_cell_names_labels(const char *cell)
{
    static const char *const words[] = {"label", "labels", "class", "target", "category", "group"};
    return is_among(cell, words, CV_COUNT(words));
}

static bool is_bare_unit(const char *text)
{
    static const char *const units[] = {
        "s",  "sec",   "second", "seconds", "v",   "volt", "volts", "a",    "ampere", "w",       "watt",
        "hz", "hertz", "m",      "g",       "k",   "pa",   "ohm",   "rad",  "deg",    "degrees", "°",
        "°c", "Ω",     "%",      "db",      "dbm", "dbv",  "dbc",   "dbfs", "lsb",    "counts",  "a.u.",
    };
    return is_among(text, units, CV_COUNT(units));
}

bool cv_cell_is_unit(const char *cell)
{
    if (*cell == '(' || *cell == '[') {
        bool is_closed = cv_ends_with(cell, *cell == '(' ? ")" : "]");
        bool holds_only_numerals = strspn(cell, "()0123456789+-.,eEij ") == strlen(cell);
        return is_closed && !holds_only_numerals;
    }

    static const char *const prefixes[] = {"", "p", "n", "u", "µ", "μ", "m", "c", "k", "M", "G"};
    for (int i = 0; i < CV_COUNT(prefixes); i++)
        if (cv_starts_with(cell, prefixes[i]) && is_bare_unit(cell + strlen(prefixes[i])))
            return true;
    return false;
}
