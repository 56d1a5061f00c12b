/* Describing a file to a user who has no spec for it yet. */
#ifndef CV_DATA_DESCRIBE_H
#define CV_DATA_DESCRIBE_H

#include "data/suggest.h"
#include "yaml/node.h"

#include <stdio.h>

/* Lists the arrays of a resolved source's first file on `out`, unless that is NULL, and suggests how to train on them.
 * `labels` may name another file that holds y. */
bool cv_source_describe(const cv_yaml *source, const char *labels, FILE *out, cv_suggestion *suggestion, cv_error *err);

#endif
