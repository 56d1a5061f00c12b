/* `vars`: values that the rest of a spec refers to as $name. */
#ifndef CV_CONFIG_COMPOSE_VARS_H
#define CV_CONFIG_COMPOSE_VARS_H

#include "yaml/node.h"

/* Puts each variable's value in the place of its $name, and takes `vars` out of the spec. A $name that is no variable
 * stays as it is. */
bool cv_spec_expand_vars(cv_arena *arena, cv_yaml *root, cv_error *err);

#endif
