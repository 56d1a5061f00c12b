/* Unpacks a gzipped file, by zlib. */
#include "formats/cache/gzip.h"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

enum { BLOCK_BYTES = 1 << 16, RESERVED_FLAGS = 0xe0 };

/* Two bytes of signature, the method (deflate), and the flags. */
bool cv_gzip_recognises(const cv_input *input)
{
    return cv_input_starts_with(input, "\x1f\x8b\x08") && !(input->magic[3] & RESERVED_FLAGS);
}

/* zlib closes the descriptor that it is given. */
static gzFile open_duplicate(int original)
{
    int fd = fcntl(original, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return NULL;

    gzFile file = gzdopen(fd, "rb");
    if (!file)
        close(fd);
    return file;
}

static bool copy_unpacked(gzFile file, const cv_input *input, cv_sink *sink, cv_error *err)
{
    char block[BLOCK_BYTES];
    int count = gzread(file, block, sizeof block);
    while (count > 0) {
        double share = (double)gzoffset(file) / (double)input->size;
        if (!sink->write(sink, block, count, share, err))
            return false;
        count = gzread(file, block, sizeof block);
    }

    /* A file that is cut short just ends, and only the error code tells. */
    int code = Z_OK;
    gzerror(file, &code);
    if (code == Z_BUF_ERROR)
        return cv_input_refuse(input, err, "the gzip data is cut short");
    if (count < 0 || code != Z_OK)
        return cv_input_refuse(input, err, "the gzip data is damaged");
    return true;
}

bool cv_gzip_decompress(const cv_input *input, void *context, cv_sink *sink, cv_error *err)
{
    gzFile file = open_duplicate(input->fd);
    if (!file)
        return cv_fail(err, "cannot open %s for decompression", input->path);

    bool ok = copy_unpacked(file, input, sink, err);
    gzclose(file);
    return ok;
}
