/* The type of a NumPy array, as the header of a .npy file gives it. */
#ifndef CV_FORMATS_READERS_NPY_TYPE_H
#define CV_FORMATS_READERS_NPY_TYPE_H

#include "base/memory.h"
#include "base/shape.h"
#include "formats/plain/numbers.h"

typedef struct cv_npy_type {
    char letter; /* as in '<f4' */
    bool is_big_endian;
    int64_t bytes;

    struct cv_npy_type *fields; /* if it is a record */
    int field_count;

    /* If it is a field. */
    const char *name; /* "" for padding */
    int64_t offset;
    cv_shape shape; /* of its elements in each record */
} cv_npy_type;

/* Both return the end of what they have parsed, or NULL. */
const char *cv_npy_parse_type(const char *text, cv_arena *arena, cv_npy_type *type);
const char *cv_npy_parse_shape(const char *text, cv_shape *shape);

/* Strings of one width: bytes (S), or code points (U). */
bool cv_npy_is_text(const cv_npy_type *type);

/* False if the type is no number. */
bool cv_npy_number_type(const cv_npy_type *type, cv_number_type *number);

#endif
