/* The files of a source, each once. */
#ifndef CV_DATA_SOURCE_FILES_H
#define CV_DATA_SOURCE_FILES_H

#include "data/source/glob.h"
#include "yaml/node.h"

/* `files` is a resolved path, or a list of them. The result keeps the list's order, and all of it is valid UTF-8. */
bool cv_source_find_files(const cv_yaml *files, cv_paths *found, cv_arena *arena, cv_error *err);

#endif
