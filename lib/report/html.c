#include "report/page.h"

static void print_escaped(FILE *out, const char *text)
{
    for (; *text; text++)
        fprintf(out, strchr("<>&\"'", *text) ? "&#%d;" : "%c", *text);
}

void cv_html(FILE *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    for (const char *at = format; *at; at++) {
        char conversion[16];
        if (*at != '%') {
            fputc(*at, out);
            continue;
        }
        int length = 2 + (int)strspn(at + 1, ".0123456789");
        snprintf(conversion, sizeof conversion, "%.*s", length, at);
        at += length - 1;
        switch (*at) {
        case 't':
            print_escaped(out, va_arg(args, const char *));
            break;
        case 's':
            fputs(va_arg(args, const char *), out);
            break;
        case 'd':
            fprintf(out, "%d", va_arg(args, int));
            break;
        case '%':
            fputc('%', out);
            break;
        default:
            fprintf(out, conversion, va_arg(args, double));
            break;
        }
    }
    va_end(args);
}

/* From Okabe and Ito's palette, which is safe for the colour-blind. */
const char *cv_run_colour(int index)
{
    static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#888888"};
    return colours[index % CV_COUNT(colours)];
}
