/* What a file says of an array's values, beside the values themselves. */
#ifndef CV_FORMATS_TRAITS_H
#define CV_FORMATS_TRAITS_H

#include <stdbool.h>

typedef enum {
    CV_ENCODING_NONE, /* texts, truth values, and numbers that are written out, as in CSV */
    CV_ENCODING_FLOAT,
    CV_ENCODING_SIGNED,
    CV_ENCODING_UNSIGNED,
} cv_encoding;

/* It has no pointers, so that a copy in the cache can keep it. */
typedef struct {
    cv_encoding encoding;
    int bits;          /* of a stored number, or of each part of a complex one */
    bool is_recording; /* its format is one for signals in time */
    double rate;       /* in samples a second; 0 if the file does not say */
    char warning[400]; /* why the values may not be what the user takes them for, without the path; or "" */
} cv_traits;

#endif
