/* The files that a path or a glob names. */
#ifndef CV_DATA_SOURCE_GLOB_H
#define CV_DATA_SOURCE_GLOB_H

#include "base/memory.h"
#include "yaml/node.h"

typedef struct {
    const char **paths; /* in natural order, and all valid UTF-8 */
    size_t count;
} cv_matches;

/* `pattern` has been resolved as a path. A plain path is its own match, even if there is no such file. */
bool cv_glob(const cv_yaml *pattern, cv_matches *matches, cv_arena *arena, cv_error *err);

#endif
