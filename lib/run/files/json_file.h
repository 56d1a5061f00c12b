/* The small JSON files of runs and sweeps. */
#ifndef CV_RUN_FILES_JSON_FILE_H
#define CV_RUN_FILES_JSON_FILE_H

#include "base/error.h"

#include <jansson.h>

/* As cv_file_put. Takes over `contents`. NULL counts as a lack of memory. */
bool cv_json_file_put(const char *path, json_t *contents, cv_error *err);

#endif
