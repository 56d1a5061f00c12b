/* Whether all of a dataset is there. The library gives its fill value for whatever is not, and says nothing. The caller
 * holds the library's lock. */
#ifndef CV_FORMATS_MODULES_HDF5_STORAGE_H
#define CV_FORMATS_MODULES_HDF5_STORAGE_H

#include "formats/array.h"

#include <hdf5.h>

/* Refuses a dataset whose sources are lost or too small, and adds the array's warnings. The message does not name the
 * dataset. It sets `has_resized_chunks` if those of the dataset, or of a source, hold strings or are packed. */
bool cv_storage_check(cv_array *array, hid_t dataset, hid_t access, bool *has_resized_chunks, cv_error *err);

/* Whether it has external storage, which is in this folder. */
bool cv_storage_is_in(hid_t dataset, const char *folder);

#endif
