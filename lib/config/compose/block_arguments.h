/* Which names a spec may give to its blocks as arguments, before anything in it has been checked. */
#ifndef CV_CONFIG_COMPOSE_BLOCK_ARGUMENTS_H
#define CV_CONFIG_COMPOSE_BLOCK_ARGUMENTS_H

#include "base/names.h"
#include "yaml/node.h"

/* Adds them to `names`. It misses none, and may add more. */
bool cv_spec_list_block_arguments(const cv_yaml *root, cv_names *names, cv_error *err);

#endif
