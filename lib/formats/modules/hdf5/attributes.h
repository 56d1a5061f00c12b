/* The attributes of an HDF5 object. The caller holds the library's lock. */
#ifndef CV_FORMATS_MODULES_HDF5_ATTRIBUTES_H
#define CV_FORMATS_MODULES_HDF5_ATTRIBUTES_H

#include "formats/array.h"

#include <hdf5.h>

/* The one that the input's request names. Negative on failure. */
hid_t cv_attribute_open(hid_t object, const cv_input *input, cv_error *err);

/* If the dataset's attributes say, as netCDF's conventions do, that its values are packed or may be missing. */
void cv_attributes_warn_of_packing(cv_array *array, hid_t dataset);

#endif
