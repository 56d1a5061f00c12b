/* Writing HDF5 files, by the library itself. */
#ifndef CV_TESTS_FORMATS_HDF5_FILES_H
#define CV_TESTS_FORMATS_HDF5_FILES_H

#include <hdf5.h>

#define assert_hdf5(call) ck_assert_int_ge(call, 0)

typedef struct {
    const char *name;
    hid_t type;
    int ndim;
    hsize_t sizes[4];
    hsize_t chunk[4]; /* if it is given, the data is compressed */
    hid_t creation;   /* other properties, if it is given */
    const void *data; /* if it is not, nothing is written */
} dataset;

hid_t open_or_create(const char *path);
/* In the latest format that the library has. */
hid_t create_latest(const char *path);
void add_dataset(const char *path, dataset set);
/* To the group or dataset `owner`. Only the name, the type, the shape and the data count. */
void add_attribute(const char *path, const char *owner, dataset set);

#endif
