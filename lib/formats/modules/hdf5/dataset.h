/* An HDF5 dataset, one of its fields, or an attribute, as an array. The caller holds the library's lock. */
#ifndef CV_FORMATS_MODULES_HDF5_DATASET_H
#define CV_FORMATS_MODULES_HDF5_DATASET_H

#include "formats/array.h"
#include "formats/modules/hdf5/fields.h"
#include "formats/plain/plain.h"

#include <hdf5.h>

typedef struct {
    cv_array base;
    const char *key; /* or the attribute's name */
    bool is_matlab;
    bool has_resized_chunks; /* whose size, unpacked, is not that of their elements in memory */
    cv_shape stored;         /* the axes in HDF5's order, without the field's */
    cv_field field;
    cv_plain_layout layout;

    hid_t file;
    hid_t access;    /* the properties with which objects are opened */
    hid_t dataset;   /* or the group or dataset that has the attribute */
    hid_t attribute; /* 0 unless one is read */
    hid_t space;
    hid_t type;        /* of an element, in the file */
    hid_t memory_type; /* that the library converts numbers to */
} cv_dataset;

/* Opens what the input's request names, and sets its shape. Close it even if this fails. */
bool cv_dataset_open(cv_dataset *d, const cv_input *input, cv_error *err);
void cv_dataset_close(const cv_dataset *d);

/* Both refuse with the file and the key in front. The second adds why the last call of the library failed. */
bool cv_dataset_refuse(const cv_dataset *d, const char *problem, cv_error *err);
bool cv_dataset_refuse_with_reason(const cv_dataset *d, const char *problem, cv_error *err);

#endif
