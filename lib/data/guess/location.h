/* Which files a path stands for, when a user names a folder and not its files. */
#ifndef CV_DATA_GUESS_LOCATION_H
#define CV_DATA_GUESS_LOCATION_H

#include "data/source/glob.h"
#include "data/split/spec.h"

typedef struct {
    /* What a spec should say, by split. There is a val or a test only if the folder has one of that name. */
    const char *patterns[CV_SPLIT_COUNT];
    cv_paths files; /* of the training split */

    bool has_class_folders;
    cv_paths left_out; /* the folder's files that no pattern matches */
} cv_location;

/* `path` is a file, a glob or a folder. */
bool cv_location_find(cv_location *location, const cv_yaml *path, cv_arena *arena, cv_error *err);

#endif
