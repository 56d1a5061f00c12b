/* Composing the message of an error. One that grows too long is cut short. */
#include "base/error.h"

#include <stdio.h>
#include <string.h>

void cv_error_set_v(cv_error *err, int status, const char *format, va_list args)
{
    err->status = status;
    vsnprintf(err->message, sizeof err->message, format, args);
}

void cv_error_set(cv_error *err, int status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    cv_error_set_v(err, status, format, args);
    va_end(args);
}

void cv_error_append(cv_error *err, const char *format, ...)
{
    size_t used = strlen(err->message);

    va_list args;
    va_start(args, format);
    vsnprintf(err->message + used, sizeof err->message - used, format, args);
    va_end(args);
}

void cv_error_prefix(cv_error *err, const char *format, ...)
{
    cv_error cause = *err;

    va_list args;
    va_start(args, format);
    cv_error_set_v(err, cause.status, format, args);
    va_end(args);

    cv_error_append(err, ": %s", cause.message);
}
