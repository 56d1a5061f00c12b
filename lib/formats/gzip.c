#include "formats/format.h"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

bool cv_gzip_decode(const cv_input *input, void *context, cv_sink *sink, cv_error *err)
{
    int fd = fcntl(input->fd, F_DUPFD_CLOEXEC, 0), got = 0, code = Z_OK;
    gzFile file = fd >= 0 ? gzdopen(fd, "rb") : NULL;
    if (!file) {
        if (fd >= 0)
            close(fd);
        return cv_fail(err, "cannot open %s for decompression", input->path);
    }
    char piece[1 << 16];
    bool ok = true;
    while (ok && (got = gzread(file, piece, sizeof piece)) > 0)
        ok = sink->write(sink, piece, got, (double)gzoffset(file) / (double)input->size, err);
    gzerror(file, &code);
    if (ok && (got < 0 || code != Z_OK))
        ok = cv_refuse(err, "%s: the gzip data is %s", input->path, code == Z_BUF_ERROR ? "cut short" : "damaged");
    gzclose(file);
    return ok;
}
