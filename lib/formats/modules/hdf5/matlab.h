/* MAT v7.3 is HDF5 with the axes reversed, structs as groups, and MATLAB's classes in attributes. */
#ifndef CV_FORMATS_MODULES_HDF5_MATLAB_H
#define CV_FORMATS_MODULES_HDF5_MATLAB_H

#include "base/text.h"
#include "formats/input.h"

#include <hdf5.h>

bool cv_matlab_wrote(const cv_input *input);

/* Such as "double" or "char"; "" if it has none. */
cv_short_text cv_matlab_class(hid_t object);

/* The dataset of an empty array holds its sizes in place of elements. */
bool cv_matlab_is_empty(hid_t object);
bool cv_matlab_is_sparse(hid_t object);

/* Such as a string, a categorical or a table. */
bool cv_matlab_is_object(hid_t object);

/* Between MATLAB's s.field and HDF5's s/field, in place. */
void cv_matlab_key_to_path(char *key);
void cv_matlab_path_to_key(char *path);

#endif
