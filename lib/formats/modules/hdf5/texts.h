/* Datasets of strings, and MATLAB's char matrices and cell arrays of them. The caller holds the library's lock. */
#ifndef CV_FORMATS_MODULES_HDF5_TEXTS_H
#define CV_FORMATS_MODULES_HDF5_TEXTS_H

#include "formats/modules/hdf5/dataset.h"

bool cv_dataset_holds_texts(const cv_dataset *d);

/* Reads them all, into memory. */
bool cv_dataset_read_texts(cv_dataset *d, cv_error *err);

#endif
