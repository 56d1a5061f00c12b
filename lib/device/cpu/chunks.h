/* A long buffer is cut into chunks for the threads. The cuts depend on its length alone, and so do its sums. */
#ifndef CV_DEVICE_CPU_CHUNKS_H
#define CV_DEVICE_CPU_CHUNKS_H

#include "base/common.h"

enum { CV_CHUNK_FLOATS = 1 << 16, CV_MAX_CHUNKS = 256 };

typedef struct {
    int64_t floats;       /* in the buffer */
    int64_t chunk_floats; /* in all but the last: a multiple of CV_CHUNK_FLOATS */
    int count;
} cv_chunks;

static inline cv_chunks cv_chunks_of(int64_t floats)
{
    int64_t least = cv_max(1, cv_ceil_div(floats, CV_MAX_CHUNKS));
    int64_t chunk_floats = cv_round_up(least, CV_CHUNK_FLOATS);
    return (cv_chunks){.floats = floats, .chunk_floats = chunk_floats, .count = (int)cv_ceil_div(floats, chunk_floats)};
}

static inline int64_t cv_chunk_start(const cv_chunks *chunks, int chunk)
{
    return chunk * chunks->chunk_floats;
}

static inline int64_t cv_chunk_length(const cv_chunks *chunks, int chunk)
{
    return cv_min(chunks->chunk_floats, chunks->floats - cv_chunk_start(chunks, chunk));
}

#endif
