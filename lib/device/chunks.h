/* A long buffer is cut into chunks for the threads. The cuts depend on its length alone, and so do its sums. */
#ifndef CV_DEVICE_CHUNKS_H
#define CV_DEVICE_CHUNKS_H

#include "base/common.h"
#include "math/formula.h"

enum { CV_CHUNK_FLOATS = 1 << 16, CV_MAX_CHUNKS = 256 };

typedef struct {
    int64_t floats;       /* in the buffer */
    int64_t chunk_floats; /* in all but the last: a multiple of CV_CHUNK_FLOATS */
    int count;
} cv_chunks;

CV_FORMULA int64_t cv_chunk_floats(int64_t floats)
{
    const int64_t at_most_chunks = (int64_t)CV_MAX_CHUNKS * CV_CHUNK_FLOATS;
    return floats <= at_most_chunks ? (int64_t)CV_CHUNK_FLOATS : ((floats - 1) / at_most_chunks + 1) * CV_CHUNK_FLOATS;
}

static inline cv_chunks cv_chunks_of(int64_t floats)
{
    const int64_t chunk_floats = cv_chunk_floats(floats);
    cv_chunks chunks = {floats, chunk_floats, (int)cv_ceil_div(floats, chunk_floats)};
    return chunks;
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
