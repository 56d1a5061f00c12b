/* Reading YAML into a tree. */
#ifndef CV_YAML_PARSE_H
#define CV_YAML_PARSE_H

#include "yaml/node.h"

#include <stddef.h>

/* Limits on a document, counted after aliases are expanded. */
enum {
    CV_YAML_MAX_BYTES = 4 << 20,
    CV_YAML_MAX_DEPTH = 64,
    CV_YAML_MAX_VALUES = 200000,
    CV_YAML_MAX_KEYS = 1000, /* in one mapping; also the most anchors */
};

/* The tree borrows `origin`, but not `text`. */
cv_yaml *cv_yaml_parse(cv_arena *arena, const char *text, size_t size, const cv_origin *origin, cv_error *err);
cv_yaml *cv_yaml_read(cv_arena *arena, const char *path, cv_error *err);

#endif
