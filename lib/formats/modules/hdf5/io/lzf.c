/* LZF as a filter of libhdf5, for reading only. */
#include "formats/modules/hdf5/io/lzf.h"

#include "base/common.h"

#include <errno.h>
#include <hdf5.h>
#include <limits.h>
#include <lzf.h>

enum {
    LZF_FILTER = 32000,
    CHUNK_BYTES_AT = 2,    /* among the filter's parameters, as h5py sets them */
    BEST_COMPRESSION = 88, /* three bytes can stand for 264 */
};

static bool allows_any_size;

void cv_lzf_allow_any_size(bool is_allowed)
{
    allows_any_size = is_allowed;
}

/* The size of the unpacked chunk, which `*chunk` gets, or 0 on failure. */
static size_t unpack_chunk(const void *packed, size_t packed_size, size_t guess, void **chunk, size_t *room)
{
    size_t most = cv_min((int64_t)packed_size * BEST_COMPRESSION, UINT_MAX);
    *room = guess;
    for (;;) {
        *chunk = H5allocate_memory(*room, false);
        if (!*chunk)
            return 0;

        errno = 0;
        size_t size = lzf_decompress(packed, (unsigned)packed_size, *chunk, (unsigned)*room);
        if (size > 0)
            return size;

        bool needs_more_room = errno == E2BIG && *room < most;
        H5free_memory(*chunk);
        if (!needs_more_room)
            return 0;
        *room = cv_min(2 * (int64_t)*room, (int64_t)most);
    }
}

/* Swaps `*buffer` for the unpacked chunk, and returns its size, or 0 on failure. */
static size_t unpack(unsigned flags, size_t parameter_count, const unsigned parameters[], size_t packed_size,
                     size_t *buffer_size, void **buffer)
{
    bool is_reading = flags & H5Z_FLAG_REVERSE;
    if (!is_reading)
        return 0;

    bool has_guess = parameter_count > CHUNK_BYTES_AT && parameters[CHUNK_BYTES_AT] > 0;
    size_t guess = has_guess ? parameters[CHUNK_BYTES_AT] : packed_size;
    void *chunk;
    size_t room;
    size_t size = unpack_chunk(*buffer, packed_size, guess, &chunk, &room);
    if (size == 0)
        return 0;
    if (has_guess && size != guess && !allows_any_size) {
        H5free_memory(chunk);
        return 0;
    }

    H5free_memory(*buffer);
    *buffer = chunk;
    *buffer_size = room;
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
