/* An HDF5 file, and the keys of its arrays. The caller holds the library's lock. */
#ifndef CV_FORMATS_MODULES_HDF5_FILE_H
#define CV_FORMATS_MODULES_HDF5_FILE_H

#include "base/names.h"
#include "formats/input.h"

#include <hdf5.h>

/* Negative on failure. */
hid_t cv_hdf5_file_open(const cv_input *input, cv_error *err);
bool cv_hdf5_file_list(const cv_input *input, cv_names *keys, cv_error *err);

#endif
