/* Notes and the status line, on standard error. */
#include "base/log.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { LONGEST_LINE = 2048, DEFAULT_TERMINAL_WIDTH = 80 };

static bool log_muted;

void cv_log_mute(bool muted)
{
    log_muted = muted;
}

bool cv_log_is_muted(void)
{
    return log_muted;
}

void cv_log(const char *format, ...)
{
    if (log_muted)
        return;

    char line[LONGEST_LINE];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);

    /* One write, so that lines of several processes do not mix. */
    fprintf(stderr, "%s\n", line);
}

static int terminal_width(void)
{
    struct winsize window = {0};
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0 || window.ws_col <= 1)
        return DEFAULT_TERMINAL_WIDTH;
    return window.ws_col;
}

int cv_log_columns(void)
{
    if (!isatty(STDERR_FILENO) || cv_equal(getenv("TERM"), "dumb"))
        return 0;

    /* Writing in the last column makes some terminals start a new line. */
    return terminal_width() - 1;
}

void cv_log_status(const char *text)
{
    int columns = cv_log_columns();
    if (columns > 0)
        fprintf(stderr, "\r%-*.*s\r", columns, columns, text);
}
