#include "base/base.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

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
    char line[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    fprintf(stderr, "%s\n", line); /* one write, so that lines of several processes do not mix */
}

int cv_log_columns(void)
{
    struct winsize window = {0};
    if (!isatty(STDERR_FILENO) || cv_equal(getenv("TERM"), "dumb"))
        return 0;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 1 ? window.ws_col - 1 : 79;
}

void cv_log_status(const char *text)
{
    int columns = cv_log_columns();
    if (columns)
        fprintf(stderr, "\r%-*.*s\r", columns, columns, text);
}
