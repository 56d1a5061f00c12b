/* Where the disk cache is. */
#ifndef CV_FORMATS_CACHE_LOCATION_H
#define CV_FORMATS_CACHE_LOCATION_H

#include "base/error.h"

#include <stdbool.h>

/* The folder for one variant of the file at `path`, for the caller to free. The folder may not exist yet. Only if
 * `will_write` is a root in the temporary folder made. */
char *cv_cache_location(const char *path, const char *variant, bool will_write, cv_error *err);

#endif
