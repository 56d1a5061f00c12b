/* Writing a tree as YAML. */
#ifndef CV_YAML_WRITE_H
#define CV_YAML_WRITE_H

#include "yaml/node.h"

typedef enum { CV_PATHS_AS_WRITTEN, CV_PATHS_ABSOLUTE } cv_path_style;

/* Whether this program, or one that reads YAML 1.1, would take the bare text for something other than a string. */
bool cv_yaml_is_no_string(const char *text);

/* For the caller to free. */
char *cv_yaml_write(const cv_yaml *root, cv_path_style paths, cv_error *err);

#endif
