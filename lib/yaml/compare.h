/* Comparing two trees. */
#ifndef CV_YAML_COMPARE_H
#define CV_YAML_COMPARE_H

#include "yaml/node.h"

/* The first dotted key at which two trees differ, with both values. Paths and the order of keys do not count. */
typedef struct {
    char key[256];
    const cv_yaml *a, *b;
} cv_difference;

bool cv_yaml_differs(const cv_yaml *a, const cv_yaml *b, cv_difference *difference);

#endif
