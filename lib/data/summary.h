/* What a short look at one of a file's arrays has shown. */
#ifndef CV_DATA_SUMMARY_H
#define CV_DATA_SUMMARY_H

#include "base/shape.h"

typedef struct {
    const char *path; /* the same pointer for all the arrays of a file */
    const char *key;  /* NULL if the file has one array, with no name */
    bool is_read;     /* otherwise what follows may be zeros */

    const char *format;
    cv_shape shape;
    bool is_complex;
    bool is_text;
    int text_count; /* of different texts, or of different labels in its annotations */
    bool has_annotations;

    /* Of the values that were looked at, or of their moduli. */
    float least, most;
    bool is_whole; /* all are real, and whole numbers */
    int64_t not_finite;
} cv_array_summary;

#endif
