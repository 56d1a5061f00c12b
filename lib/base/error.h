/* Errors, which are returned: the failing call says what was wrong, and each caller adds where. */
#ifndef CV_BASE_ERROR_H
#define CV_BASE_ERROR_H

#include "base/common.h"

#include <stdarg.h>
#include <stdbool.h>

/* The status of an error is the one that the command exits with. */
enum { CV_OK = 0, CV_FAILED = 1, CV_BAD_INPUT = 2, CV_SIGNALLED = 128 };

typedef struct {
    int status;
    char message[2048];
} cv_error;

void cv_error_set(cv_error *err, int status, const char *format, ...) CV_PRINTF(3);
void cv_error_set_v(cv_error *err, int status, const char *format, va_list args);

/* Puts "context: " in front of the message. */
void cv_error_prefix(cv_error *err, const char *format, ...) CV_PRINTF(2);
void cv_error_append(cv_error *err, const char *format, ...) CV_PRINTF(2);

/* The macros below end in a call, and not in a constant, so that they may stand as statements without a warning. */
static inline bool cv_false(void)
{
    return false;
}

/* Both set the error and are false, for `return cv_refuse(...)`. A refusal blames the input; a failure blames the run
 * or the machine. */
#define cv_refuse(err, ...) (cv_error_set(err, CV_BAD_INPUT, __VA_ARGS__), cv_false())
#define cv_fail(err, ...) (cv_error_set(err, CV_FAILED, __VA_ARGS__), cv_false())

#endif
