/* The paths that a path, a folder or a glob names. */
#ifndef CV_DATA_SOURCE_GLOB_H
#define CV_DATA_SOURCE_GLOB_H

#include "base/memory.h"

typedef struct {
    const char **paths;
    size_t count;
} cv_paths;

/* The path must outlive the list. */
bool cv_paths_add(cv_paths *list, const char *path, cv_arena *arena, cv_error *err);

/* Gives the matches in natural order. One may come twice. A folder stands for all the files below it, unless it is an
 * array itself. A path with no wildcards is its own match, even if there is no such file. */
bool cv_glob(const char *pattern, cv_paths *matches, cv_arena *arena, cv_error *err);

#endif
