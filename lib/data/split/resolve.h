/* Splits as a user wrote them. */
#ifndef CV_DATA_SPLIT_RESOLVE_H
#define CV_DATA_SPLIT_RESOLVE_H

#include "yaml/node.h"

/* Replaces each split of the spec's `data` by its checked, long form. */
bool cv_data_resolve(cv_arena *arena, cv_yaml *data, cv_error *err);

/* The name of the first input of a split, which need not have been resolved; NULL if it has none. */
const char *cv_split_first_name(const cv_yaml *split);

#endif
