/* Notes for the user, on standard error. */
#ifndef CV_BASE_LOG_H
#define CV_BASE_LOG_H

#include "base/common.h"

#include <stdbool.h>

/* Writes one line, unless the log is muted. */
void cv_log(const char *format, ...) CV_PRINTF(1);
void cv_log_mute(bool muted);
bool cv_log_is_muted(void);

/* The columns that a status line may fill; 0 if standard error is no terminal. */
int cv_log_columns(void);

/* Draws over the terminal's current line, and with "" clears it. It needs no escape codes. */
void cv_log_status(const char *text);

#endif
