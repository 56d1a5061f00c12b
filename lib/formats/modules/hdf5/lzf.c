/* LZF as a filter of libhdf5, for reading only. */
#include "formats/modules/hdf5/lzf.h"

#include <hdf5.h>
#include <lzf.h>
#include <stdbool.h>

enum { LZF_FILTER = 32000, CHUNK_BYTES_AT = 2 /* among the filter's parameters, as h5py sets them */ };

/* Swaps `*buffer` for the unpacked chunk, and returns its size, or 0 on failure. */
static size_t unpack(unsigned flags, size_t parameter_count, const unsigned parameters[], size_t packed_size,
                     size_t *buffer_size, void **buffer)
{
    bool is_reading = flags & H5Z_FLAG_REVERSE;
    if (!is_reading || parameter_count <= CHUNK_BYTES_AT)
        return 0;
    unsigned size = parameters[CHUNK_BYTES_AT];
    if (size == 0)
        return 0;

    void *chunk = H5allocate_memory(size, false);
    if (!chunk)
        return 0;
    if (lzf_decompress(*buffer, (unsigned)packed_size, chunk, size) != size) {
        H5free_memory(chunk);
        return 0;
    }

    H5free_memory(*buffer);
    *buffer = chunk;
    *buffer_size = size;
    return size;
}

void cv_hdf5_add_lzf(void)
{
    H5Z_class2_t filter = {
        .version = H5Z_CLASS_T_VERS,
        .id = LZF_FILTER,
        .decoder_present = 1,
        .name = "lzf",
        .filter = unpack,
    };
    H5Zregister(&filter);
}
