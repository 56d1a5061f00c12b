/* Using libhdf5: one thread at a time, and with its errors as text. */
#ifndef CV_FORMATS_MODULES_HDF5_LIBRARY_H
#define CV_FORMATS_MODULES_HDF5_LIBRARY_H

#include "base/text.h"

/* Every call of the library goes between these two, since not every build of it is safe for threads. */
void cv_hdf5_lock(void);
void cv_hdf5_unlock(void);

/* ": " and why the last call failed, or "". Any other call in between wipes the reason. */
cv_short_text cv_hdf5_reason(void);

#endif
