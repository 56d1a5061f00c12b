/* Datasets of numbers, real or complex. The caller holds the library's lock. */
#ifndef CV_FORMATS_MODULES_HDF5_NUMBERS_H
#define CV_FORMATS_MODULES_HDF5_NUMBERS_H

#include "formats/modules/hdf5/dataset.h"

/* Sets the type and the piece of an open dataset, or refuses one that holds anything else. An attribute is
 * read at once. */
bool cv_dataset_prepare_numbers(cv_dataset *d, cv_error *err);
bool cv_dataset_read_numbers(const cv_dataset *d, int64_t first, int64_t count, float *out, cv_error *err);

#endif
