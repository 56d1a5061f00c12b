/* A stretch of a file, read front to back, and unpacked on the way if it is compressed. */
#ifndef CV_FORMATS_MODULES_MAT_STREAM_H
#define CV_FORMATS_MODULES_MAT_STREAM_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct cv_mat_stream cv_mat_stream;

/* It borrows `fd`. */
cv_mat_stream *cv_mat_stream_create(int fd, int64_t offset, int64_t size, bool is_compressed, cv_error *err);
void cv_mat_stream_free(cv_mat_stream *stream);

/* Both are false if the bytes are not all there, or do not unpack. */
bool cv_mat_stream_read(cv_mat_stream *stream, void *out, int64_t count);
bool cv_mat_stream_skip(cv_mat_stream *stream, int64_t count);

/* How many bytes have been read or skipped. */
int64_t cv_mat_stream_position(const cv_mat_stream *stream);

/* For a compressed stream: whether it ends within `count` bytes. Only there does zlib check its sum. */
bool cv_mat_stream_ends_within(cv_mat_stream *stream, int64_t count);

#endif
