/* A spec as a flat table, for showing how specs differ. */
#ifndef CV_CONFIG_FLATTEN_H
#define CV_CONFIG_FLATTEN_H

#include "yaml/node.h"

#include <jansson.h>

/* A new object of the values as text, by dotted key. A list of scalars is one value. `root` may be NULL. */
json_t *cv_spec_flatten(const cv_yaml *root);

#endif
