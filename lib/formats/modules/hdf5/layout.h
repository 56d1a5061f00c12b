/* Datasets that can be read without the library. The caller holds its lock. */
#ifndef CV_FORMATS_MODULES_HDF5_LAYOUT_H
#define CV_FORMATS_MODULES_HDF5_LAYOUT_H

#include "formats/modules/hdf5/dataset.h"
#include "formats/plain/plain.h"

/* For a dataset of numbers. False unless they lie bare in one stretch of its file. */
bool cv_dataset_find_layout(const cv_dataset *d, int64_t file_size, cv_plain_layout *layout);

#endif
