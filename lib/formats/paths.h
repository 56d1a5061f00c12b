/* The names of compressed files, and of files that belong together. */
#ifndef CV_FORMATS_PATHS_H
#define CV_FORMATS_PATHS_H

#include <stdbool.h>

/* A path returned by value. It has room for the longest that Linux takes, and an ending. */
typedef struct {
    char text[4200];
} cv_path;

cv_path cv_path_of(const char *path);

/* `name` if it is absolute or `folder` is "", and otherwise that name in the folder. */
cv_path cv_path_in(const char *folder, const char *name);

/* Less its last part, and so "" for a bare name. */
cv_path cv_path_parent(const char *path);

/* Less the ending of a compression, if it has one: a.csv for a.csv.gz. */
cv_path cv_path_inner(const char *path);

/* Less that ending and the one before it: a for a.csv.gz. */
cv_path cv_path_stem(const char *path);

/* Finds the file whose name is `stem` and one of the `endings`, which finish with NULL. The ending may be in capitals,
 * and that of a compression may follow. If there is none, `found` has the first ending, to be named in an error. */
bool cv_path_find(const char *stem, const char *const *endings, cv_path *found);

#endif
