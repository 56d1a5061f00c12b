/* The one spelling of a spec, which is what a checkpoint stores. */
#ifndef CV_CONFIG_CANONICAL_H
#define CV_CONFIG_CANONICAL_H

#include "yaml/node.h"

/* A copy of a config's tree that is the same however the spec spelt its defaults:
 *
 *   - keys are in the order of their table;
 *   - a layer has its own name, not an alias, and all of its arguments;
 *   - a key is left out if it only steers processes, or if it has the value that its absence implies. */
cv_yaml *cv_spec_canonical(cv_arena *arena, const cv_yaml *spec, cv_error *err);

#endif
