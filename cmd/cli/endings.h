/* The endings of file names that promise a format. */
#ifndef CV_CLI_ENDINGS_H
#define CV_CLI_ENDINGS_H

#include "base/error.h"

/* Refuses an output whose ending means a format other than those of the `written` endings, which finish with NULL. An
 * ending that means nothing in particular is the user's own affair. */
bool cv_check_ending(const char *command, const char *path, const char *const *written, cv_error *err);

#endif
