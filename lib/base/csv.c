#include "base/csv.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* A spreadsheet would run such a text. A number such as -1 is harmless. */
static bool looks_like_formula(const char *text)
{
    if (!*text || !strchr("=+-@\t\r", *text))
        return false;

    char *after_number;
    strtod(text, &after_number);
    return *after_number != '\0';
}

void cv_csv_print_text(FILE *out, const char *prefix, const char *text)
{
    bool needs_quotes = strpbrk(text, ",\"\r\n;") != NULL;
    if (needs_quotes)
        fputc('"', out);
    if (!*prefix && looks_like_formula(text))
        fputc('\'', out);

    fputs(prefix, out);
    for (const char *c = text; *c; c++) {
        if (*c == '"')
            fputc('"', out);
        fputc(*c, out);
    }

    if (needs_quotes)
        fputc('"', out);
}
