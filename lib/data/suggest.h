/* Suggesting a training split for a file. */
#ifndef CV_DATA_SUGGEST_H
#define CV_DATA_SUGGEST_H

#include "data/summary.h"
#include "yaml/node.h"

typedef struct {
    char *split;     /* YAML, for the caller to free; NULL if nothing could be x */
    int64_t classes; /* 0 if y is not labels */
    bool has_y;
} cv_suggestion;

/* The first of the arrays is from the file of the resolved `source`, whose options for a raw file x repeats. */
cv_suggestion cv_suggest_split(const cv_yaml *source, const cv_array_summary *arrays, int count);

#endif
