/* Virtual datasets, which map parts of other datasets, their sources. The caller holds the library's lock. */
#ifndef CV_FORMATS_MODULES_HDF5_VIRTUAL_H
#define CV_FORMATS_MODULES_HDF5_VIRTUAL_H

#include "base/error.h"

#include <hdf5.h>

typedef struct {
    bool (*visit)(void *context, hid_t source, const char *name, cv_error *err); /* the name includes the file's */
    void *context;
    hid_t access; /* the properties with which sources are opened */
} cv_source_visitor;

/* Refuses it if a source is lost, or lacks what is mapped from it, or the visitor refuses one. `is_covered` says
 * whether each element has a source. */
bool cv_virtual_check(hid_t dataset, cv_source_visitor visitor, bool *is_covered, cv_error *err);

#endif
