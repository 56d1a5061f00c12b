/* A printf that escapes text, and the page's palette. */
#include "report/html.h"

#include "base/common.h"

#include <string.h>

static void print_escaped(FILE *out, const char *text)
{
    for (const char *c = text; *c; c++) {
        if (strchr("<>&\"'", *c))
            fprintf(out, "&#%d;", *c);
        else
            fputc(*c, out);
    }
}

/* `start` is at the %. Returns what follows the conversion. */
static const char *print_conversion(FILE *out, const char *start, va_list *args)
{
    const char *letter = start + 1 + strspn(start + 1, ".0123456789");
    const char *end = letter + 1;

    switch (*letter) {
    case 't':
        print_escaped(out, va_arg(*args, const char *));
        break;
    case 's':
        fputs(va_arg(*args, const char *), out);
        break;
    case 'd':
        fprintf(out, "%d", va_arg(*args, int));
        break;
    case '%':
        fputc('%', out);
        break;
    default: {
        char conversion[16];
        snprintf(conversion, sizeof conversion, "%.*s", (int)(end - start), start);
        fprintf(out, conversion, va_arg(*args, double));
        break;
    }
    }
    return end;
}

void cv_html_with_list(FILE *out, const char *format, va_list *args)
{
    const char *at = format;
    while (*at) {
        if (*at == '%') {
            at = print_conversion(out, at, args);
        } else {
            fputc(*at, out);
            at++;
        }
    }
}

void cv_html(FILE *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    cv_html_with_list(out, format, &args);
    va_end(args);
}

/* From Okabe and Ito's palette, which is safe for the colour-blind. */
const char *cv_html_colour(int index)
{
    static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#888888"};
    return colours[index % CV_COUNT(colours)];
}

void cv_html_legend(FILE *out, int index, const char *name)
{
    cv_html(out, "<span class=\"key\" style=\"background:%s\"></span> %t",
            cv_html_colour((int)cv_min(index, CV_COLOURED_SETTINGS)), name);
}
