/* The HDF5 module. It also reads MAT v7.3, which is HDF5 with the axes reversed and MATLAB's classes in attributes. */
#ifndef CV_HDF5_H
#define CV_HDF5_H

#include "formats/format.h"

#include <hdf5.h>

typedef struct {
    cv_array base;
    cv_plain_layout layout;
    const char *key;
    bool is_matlab;
    hid_t file, dataset, space, type, memory_type;
    cv_shape stored; /* the axes in HDF5's order */
} cv_dataset;

/* Refuses with the file, the key and, if `ask_library`, the library's own reason. */
bool cv_dataset_refuse(const cv_dataset *d, bool ask_library, const char *problem, cv_error *err);
/* "" if it has none. */
cv_short_text cv_matlab_class(hid_t object);
/* Reads strings, or MATLAB's char matrices and cell arrays of them, whole. */
bool cv_dataset_read_texts(cv_dataset *d, cv_error *err);
void cv_hdf5_add_lzf(void);
/* False unless it is bare numbers in one stretch of its file. */
bool cv_dataset_find_layout(const cv_dataset *d, int64_t file_size, cv_plain_layout *layout);

#endif
