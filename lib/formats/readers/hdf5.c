/* Tells HDF5, and MAT v7.3, which is HDF5 behind a block of MATLAB's own. The hdf5 module reads them. */
#include "base/os/file.h"
#include "formats/format.h"

#include <string.h>

#define SIGNATURE "\x89HDF\r\n\x1a\n"

enum { SMALLEST_USER_BLOCK = 512, LARGEST_USER_BLOCK = 1 << 16 };

static bool has_signature_at(const cv_input *input, int64_t offset)
{
    char bytes[sizeof SIGNATURE - 1];
    if (offset >= input->size)
        return false;
    if (!cv_fd_read_at(input->fd, bytes, sizeof bytes, offset))
        return false;
    return memcmp(bytes, SIGNATURE, sizeof bytes) == 0;
}

static bool hdf5_recognises(const cv_input *input)
{
    if (cv_input_starts_with(input, SIGNATURE) || cv_input_starts_with(input, "MATLAB 7.3"))
        return true;

    /* A block of the user's own may come first, whose size is a power of two. A tar archive's header looks like one. */
    if (cv_input_is_tar(input))
        return false;
    for (int64_t offset = SMALLEST_USER_BLOCK; offset <= LARGEST_USER_BLOCK; offset *= 2)
        if (has_signature_at(input, offset))
            return true;
    return false;
}

const cv_format_def cv_format_hdf5 = {
    .name = "HDF5",
    .listed_as = "HDF5",
    .endings = {".h5", ".hdf5"},
    .module = "hdf5",
    .recognises = hdf5_recognises,
    .is_slow_to_open = true,
    .has_attributes = true,
};
