/* Comparing two trees. */
#ifndef CV_YAML_COMPARE_H
#define CV_YAML_COMPARE_H

#include "yaml/node.h"

typedef struct {
    char key[256];        /* dotted */
    const cv_yaml *a, *b; /* the two values; NULL for one that is absent */
} cv_difference;

/* Finds the first key at which two trees differ. Paths and the order of keys do not count, and 1 equals 1.0. */
bool cv_yaml_differs(const cv_yaml *a, const cv_yaml *b, cv_difference *difference);

#endif
