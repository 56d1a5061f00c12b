/* How libhdf5 reads files here, including those that it opens by itself. The caller holds the library's lock. */
#ifndef CV_FORMATS_MODULES_HDF5_IO_DRIVER_H
#define CV_FORMATS_MODULES_HDF5_IO_DRIVER_H

#include "base/names.h"

#include <hdf5.h>

/* What has happened to files since the journal was started. Start from zeros, and free `opened`. */
typedef struct {
    cv_names opened;
    cv_error obstacle; /* why a file that is there could not be opened; its status is 0 if there was none */
} cv_journal;

/* For H5Fopen. It is never closed. */
hid_t cv_driver_access_list(void);

/* NULL stops the journal. */
void cv_driver_keep_journal(cv_journal *journal);

/* Replaces the error and is true, if the journal has an obstacle, which explains a failure better. */
bool cv_driver_blame_obstacle(cv_error *err);

#endif
