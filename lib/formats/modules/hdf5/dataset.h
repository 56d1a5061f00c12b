/* An HDF5 dataset as an array. The caller holds the library's lock. */
#ifndef CV_FORMATS_MODULES_HDF5_DATASET_H
#define CV_FORMATS_MODULES_HDF5_DATASET_H

#include "formats/array.h"
#include "formats/plain/plain.h"

#include <hdf5.h>

typedef struct {
    cv_array base;
    const char *key;
    bool is_matlab;
    cv_shape stored; /* the axes in HDF5's order */
    cv_plain_layout layout;

    hid_t file;
    hid_t dataset;
    hid_t space;
    hid_t type;        /* in the file */
    hid_t memory_type; /* that the library converts numbers to */
} cv_dataset;

/* Opens the dataset that the input's key names, and sets its shape. Close it even if this fails. */
bool cv_dataset_open(cv_dataset *d, const cv_input *input, cv_error *err);
void cv_dataset_close(const cv_dataset *d);

/* Both refuse with the file and the key in front. The second adds why the last call of the library failed. */
bool cv_dataset_refuse(const cv_dataset *d, const char *problem, cv_error *err);
bool cv_dataset_refuse_with_reason(const cv_dataset *d, const char *problem, cv_error *err);

#endif
