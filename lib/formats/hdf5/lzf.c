/* h5py's own compression, which libhdf5 does not come with. */
#include "formats/hdf5/dataset.h"

#include <lzf.h>

enum { LZF_FILTER = 32000 };

/* h5py keeps a chunk's size in the third value. */
static size_t unpack(unsigned flags, size_t count, const unsigned values[], size_t bytes, size_t *room, void **buffer)
{
    size_t size = count >= 3 ? values[2] : 0;
    void *whole = flags & H5Z_FLAG_REVERSE && size ? H5allocate_memory(size, false) : NULL;
    if (!whole)
        return 0;
    if (lzf_decompress(*buffer, (unsigned)bytes, whole, (unsigned)size) != size) {
        H5free_memory(whole);
        return 0;
    }
    H5free_memory(*buffer);
    *buffer = whole;
    return *room = size;
}

void cv_hdf5_add_lzf(void)
{
    H5Zregister(&(H5Z_class2_t){H5Z_CLASS_T_VERS, LZF_FILTER, 0, 1, "lzf", NULL, NULL, unpack});
}
