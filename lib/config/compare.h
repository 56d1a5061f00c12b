/* Whether two specs are of the same run. Here a spec is a config's tree, or a copy of one. */
#ifndef CV_CONFIG_COMPARE_H
#define CV_CONFIG_COMPARE_H

#include "base/hash.h"
#include "yaml/compare.h"

/* Resolves, with this version's tables, the text of a spec that any version has stored. Messages call it `name`, which
 * is borrowed. Its paths lead nowhere, so it serves only for comparing. */
const cv_yaml *cv_spec_resolve_stored(cv_arena *arena, const char *name, const char *text, cv_error *err);

typedef struct {
    bool are_same;
    cv_difference difference; /* the first, if they are not */
} cv_spec_comparison;

/* Compares the keys that shape the result, however they are spelt. */
bool cv_spec_compare(cv_arena *arena, const cv_yaml *a, const cv_yaml *b, cv_spec_comparison *comparison,
                     cv_error *err);

/* Of what all the hosts of a run must agree on. They may keep the same data in different places, so paths do not
 * count. */
bool cv_spec_hash(const cv_yaml *spec, cv_hash *hash, cv_error *err);

#endif
