/* Checking a mapping against an argument table. */
#ifndef CV_YAML_ARGS_H
#define CV_YAML_ARGS_H

#include "yaml/node.h"
#include "yaml/table.h"

/* A new mapping with the table's keys in the table's order, checked, with fallbacks filled in. `owner` names the
 * mapping in messages. A `node` of NULL counts as empty. */
cv_yaml *cv_args_resolve(cv_arena *arena, const cv_yaml *node, const cv_arg *table, const char *owner, cv_error *err);

#endif
