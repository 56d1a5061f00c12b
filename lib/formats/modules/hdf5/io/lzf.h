/* h5py's own compression, which libhdf5 does not come with. */
#ifndef CV_FORMATS_MODULES_HDF5_IO_LZF_H
#define CV_FORMATS_MODULES_HDF5_IO_LZF_H

#include <stdbool.h>

void cv_hdf5_add_lzf(void);

/* LZF has no checksum, so a chunk of another size than its parameters say is taken for damaged. But that is normal for
 * strings, and after a filter that packs. This says which holds for the reads that follow. */
void cv_lzf_allow_any_size(bool is_allowed);

#endif
