/* An HDF5 file, its objects and the keys of its arrays. The caller holds the library's lock. */
#ifndef CV_FORMATS_MODULES_HDF5_FILE_H
#define CV_FORMATS_MODULES_HDF5_FILE_H

#include "base/names.h"
#include "formats/input.h"

#include <hdf5.h>

/* `name` is for messages. Negative on failure. */
hid_t cv_hdf5_file_open(const char *path, const char *name, cv_error *err);

/* Negative on failure, with a message that names the link which is broken, if one is, and not the file. */
hid_t cv_hdf5_object_open(hid_t file, const char *path, hid_t access, cv_error *err);

/* Of the file that holds the object, which a link may have led to. */
cv_path cv_hdf5_path_of(hid_t object);

/* The folder that the library puts in front of the names of a dataset's sources, or "": the one in the environment
 * `variable`, or else `fallback`. */
cv_path cv_hdf5_prefix(hid_t dataset, const char *variable, const char *fallback);

/* What cannot be opened is listed too, so that it is not left out in silence. */
bool cv_hdf5_file_list(hid_t file, bool is_matlab, cv_names *keys, cv_error *err);

#endif
