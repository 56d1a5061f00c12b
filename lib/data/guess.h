#ifndef CV_GUESS_H
#define CV_GUESS_H

#include "data/internal.h"

/* What a look at one array showed. */
typedef struct {
    const char *path, *key, *format;
    cv_shape shape;
    bool is_read, is_complex, is_text, is_whole, has_annotations;
    int texts;
    float least, most;
} cv_finding;

/* Prints the split that the arrays seem to make, or nothing. x is from the first one's file. */
void cv_split_guess(const cv_yaml *source, const cv_finding *all, int count, cv_suggestion *suggestion, FILE *out);

#endif
