/* Reading a mapping that has been resolved against an argument table: into a struct, or key by key. */
#ifndef CV_YAML_FIELDS_H
#define CV_YAML_FIELDS_H

#include "yaml/node.h"

/* Copies the values of a resolved mapping into the struct that its table's fields describe.
 *
 *   type of the key              type of the field
 *   BOOL, INT, REAL              bool, int64_t, double
 *   TEXT, PATH                   const char *; a path is absolute
 *   WORD                         an enum, whose members are in the order of `words`
 *   SECTION                      the struct that its members describe
 *   any other, or with `many`    const cv_yaml *
 *
 * A field keeps the value that it had if its key is absent, or is a number's stand-in such as `auto`. */
void cv_args_fill(const cv_yaml *resolved, void *fields);

/* For code that reads each key once, as a layer does. They assert that the mapping's table has the key, with this type,
 * so a misspelt key cannot read as 0. Only cv_args_get takes a key that may be absent, and then gives NULL. */
const cv_yaml *cv_args_get(const cv_yaml *resolved, const char *key);
bool cv_args_bool(const cv_yaml *resolved, const char *key);
int64_t cv_args_int(const cv_yaml *resolved, const char *key);
double cv_args_real(const cv_yaml *resolved, const char *key);

/* Whether the key is there and holds this word, which must be one of its own. */
bool cv_args_is(const cv_yaml *resolved, const char *key, const char *word);

#endif
