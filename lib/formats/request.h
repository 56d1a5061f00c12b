/* What a caller wants from a file: which array, and how it will be read. */
#ifndef CV_FORMATS_REQUEST_H
#define CV_FORMATS_REQUEST_H

#include "base/hash.h"
#include "base/shape.h"
#include "yaml/node.h"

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
    const char *key;       /* the array's name in its file; may be NULL */
    const char *attribute; /* of the HDF5 file, or of `key` in it, to read in the array's place; may be NULL */

    /* In place of `key`, for an array that is made of several. Each is a key or a list of them, or NULL. */
    const cv_yaml *columns; /* always a list, which becomes the last axis */
    const cv_yaml *real, *imag;

    cv_access access;
    bool spares_memory; /* even a small array goes through the cache, and is not held */
    bool is_read_once;  /* from front to back, so what has been read need not stay in memory */
    bool is_sole_file;  /* of its source, so a few megabytes for it do not grow with the data */
    bool trusts_cache;  /* this run has checked the cached copy's checksum already */
    cv_hash *opened;    /* cv_array_open's own: the version of each file that is opened is added to it */

    /* For raw files. */
    const char *dtype;
    cv_shape sample;
    int64_t offset;

    /* For CSV. */
    cv_header_row header;
    int64_t skip; /* rows at the top of the file */
} cv_request;

#endif
