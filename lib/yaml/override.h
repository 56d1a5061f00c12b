/* Changing one value of a tree, as `key=value` on the command line does. */
#ifndef CV_YAML_OVERRIDE_H
#define CV_YAML_OVERRIDE_H

#include "yaml/node.h"

/* Sets the dotted `key` to the YAML `value`. In a list, a part of the key is an index or an entry's name. */
bool cv_yaml_override(cv_arena *arena, cv_yaml *root, const char *key, const char *value, cv_error *err);

#endif
