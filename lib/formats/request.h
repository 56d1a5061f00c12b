/* What a caller wants from a file: which array, and how it will be read. */
#ifndef CV_FORMATS_REQUEST_H
#define CV_FORMATS_REQUEST_H

#include "base/hash.h"
#include "base/shape.h"

#include <stdbool.h>
#include <stdint.h>

/* What a format cannot do quickly is done from a copy in the disk cache, which is decoded once. */
typedef enum {
    CV_READ_IN_ORDER,
    CV_READ_AT_RANDOM,
    CV_READ_SCATTERED, /* in many short stretches */
    CV_READ_WHOLE,     /* once, into memory */
    CV_READ_PREVIEW,   /* only its description and its first elements */
} cv_access;

/* Whether the first row of a table names its columns. */
typedef enum { CV_HEADER_UNKNOWN, CV_HAS_HEADER, CV_HAS_NO_HEADER } cv_header_row;

typedef struct {
    const char *key; /* the array's name in its file; may be NULL */
    cv_access access;
    bool spares_memory; /* even a small array goes through the cache, and is not held */
    bool trusts_cache;  /* this run has checked the cached copy's checksum already */
    cv_hash *opened;    /* cv_array_open's own: the version of each file that is opened is added to it */

    /* For raw files. */
    const char *dtype;
    cv_shape sample;
    int64_t offset;

    cv_header_row header; /* for CSV */
} cv_request;

#endif
