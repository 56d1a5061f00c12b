#ifndef CV_MODEL_BLOCKS_H
#define CV_MODEL_BLOCKS_H

#include "yaml/yaml.h"

/* A copy of a block's list with each $name replaced from `use`, the entry that uses it, less its own keys. */
cv_yaml *cv_block_bind(cv_arena *arena, const cv_yaml *block, const cv_yaml *use, const char *name, cv_error *err);

#endif
