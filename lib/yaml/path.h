/* Scalars that name files. */
#ifndef CV_YAML_PATH_H
#define CV_YAML_PATH_H

#include "yaml/node.h"

/* Sets the node's `path`: expands ~ and ${VAR}, and starts a relative path at the origin's folder. */
bool cv_yaml_resolve_path(cv_arena *arena, cv_yaml *node, cv_error *err);

#endif
