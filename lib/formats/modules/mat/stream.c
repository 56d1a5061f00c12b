/* Reads the bytes of one variable of a MAT file, through zlib if need be. */
#include "formats/modules/mat/stream.h"

#include "base/memory.h"
#include "base/os/file.h"

#include <stdlib.h>
#include <zlib.h>

struct cv_mat_stream {
    int fd;
    int64_t at, end;  /* in the file */
    int64_t position; /* in the unpacked bytes */

    bool is_compressed;
    bool has_ended;
    z_stream inflater;
    unsigned char packed[1 << 14];
    unsigned char skipped[1 << 15];
};

cv_mat_stream *cv_mat_stream_create(int fd, int64_t offset, int64_t size, bool is_compressed, cv_error *err)
{
    cv_mat_stream *stream = cv_alloc(1, sizeof *stream, err);
    if (!stream)
        return NULL;
    stream->fd = fd;
    stream->at = offset;
    stream->end = offset + size;
    stream->is_compressed = is_compressed;

    if (inflateInit(&stream->inflater) != Z_OK) {
        cv_fail(err, "out of memory");
        free(stream);
        return NULL;
    }
    return stream;
}

void cv_mat_stream_free(cv_mat_stream *stream)
{
    if (!stream)
        return;

    inflateEnd(&stream->inflater);
    free(stream);
}

/* In the functions that take bytes, an `out` of NULL skips them. */
static bool take_plain(cv_mat_stream *stream, void *out, int64_t count)
{
    int64_t start = stream->at;
    stream->at += count;
    if (stream->at > stream->end)
        return false;
    if (!out)
        return true;
    return cv_fd_read_at(stream->fd, out, count, start);
}

static bool refill(cv_mat_stream *stream)
{
    int64_t count = cv_min(sizeof stream->packed, stream->end - stream->at);
    if (!cv_fd_read_at(stream->fd, stream->packed, count, stream->at))
        return false;

    stream->at += count;
    stream->inflater.next_in = stream->packed;
    stream->inflater.avail_in = (unsigned)count;
    return true;
}

static bool take_compressed(cv_mat_stream *stream, unsigned char *out, int64_t count)
{
    z_stream *inflater = &stream->inflater;
    int64_t done = 0;
    while (done < count && !stream->has_ended) {
        if (inflater->avail_in == 0 && !refill(stream))
            return false;

        int64_t room = count - done;
        if (out) {
            inflater->next_out = out + done;
        } else {
            inflater->next_out = stream->skipped;
            room = cv_min(room, sizeof stream->skipped);
        }
        inflater->avail_out = (unsigned)room;

        int code = inflate(inflater, Z_NO_FLUSH);
        if (code != Z_OK && code != Z_STREAM_END)
            return false;
        stream->has_ended = code == Z_STREAM_END;
        done += room - inflater->avail_out;
    }
    return done == count;
}

static bool take(cv_mat_stream *stream, void *out, int64_t count)
{
    stream->position += count;
    if (stream->is_compressed)
        return take_compressed(stream, out, count);
    return take_plain(stream, out, count);
}

bool cv_mat_stream_read(cv_mat_stream *stream, void *out, int64_t count)
{
    return take(stream, out, count);
}

bool cv_mat_stream_skip(cv_mat_stream *stream, int64_t count)
{
    return take(stream, NULL, count);
}

int64_t cv_mat_stream_position(const cv_mat_stream *stream)
{
    return stream->position;
}

bool cv_mat_stream_ends_within(cv_mat_stream *stream, int64_t count)
{
    bool has_that_many = cv_mat_stream_skip(stream, count);
    return !has_that_many && stream->has_ended;
}
