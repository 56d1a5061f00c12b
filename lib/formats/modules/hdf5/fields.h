/* The fields of tables, which are datasets of compounds. The caller holds the library's lock. */
#ifndef CV_FORMATS_MODULES_HDF5_FIELDS_H
#define CV_FORMATS_MODULES_HDF5_FIELDS_H

#include "base/names.h"
#include "base/shape.h"

#include <hdf5.h>

enum { CV_DEEPEST_FIELD = 8 };

/* The way from a stored type down to the elements that are read. Start from zeros. */
typedef struct {
    struct {
        const char *member; /* of a compound; NULL for a step into an array */
        int ndim;           /* of that array */
    } steps[CV_DEEPEST_FIELD];
    int depth;
    cv_shape shape; /* the axes of all those arrays */
} cv_field;

/* Which member is the real part, 0 or 1, if the type is a complex number. Otherwise -1. */
int cv_field_real_member(hid_t type);

/* Swaps `*type` for that of the elements under `path`, such as "pose.x", "pose/x" or "". False if it has no such
 * field, or that is still a table. The names go into the arena. */
bool cv_field_select(cv_field *field, hid_t *type, const char *path, cv_arena *arena);

/* A new type, which has the library read only this field, into elements of type `element`. */
hid_t cv_field_wrap(const cv_field *field, hid_t element);

/* Adds KEY.FIELD for each field of a table, or `key` itself for any other type. */
bool cv_field_add_keys(hid_t type, const char *key, cv_names *keys, cv_error *err);

#endif
