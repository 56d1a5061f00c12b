/* h5py's own compression, which libhdf5 does not come with. */
#ifndef CV_FORMATS_MODULES_HDF5_LZF_H
#define CV_FORMATS_MODULES_HDF5_LZF_H

void cv_hdf5_add_lzf(void);

#endif
