#include "base/base.h"

#include <stdio.h>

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
    if (log_muted) return;
    char line[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    fprintf(stderr, "%s\n", line); /* one write, so that lines of several processes do not mix */
}
