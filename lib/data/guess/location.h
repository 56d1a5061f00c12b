/* Which files a path stands for, when a user names a folder and not its files. */
#ifndef CV_DATA_GUESS_LOCATION_H
#define CV_DATA_GUESS_LOCATION_H

#include "data/source/glob.h"
#include "data/split/spec.h"

typedef struct {
    /* By split: what a spec should say, or NULL, and the files that it matches. */
    const char *patterns[CV_SPLIT_COUNT];
    cv_paths files[CV_SPLIT_COUNT];

    bool has_class_folders;
    cv_paths left_out; /* the folder's files that no pattern matches */
} cv_location;

/* `path` is a file, a glob or a folder. `targets` is NULL, or zeros that are filled if the folder shows some. */
bool cv_location_find(cv_location *location, cv_location *targets, const cv_yaml *path, cv_arena *arena, cv_error *err);

#endif
