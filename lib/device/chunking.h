/* The order of a long sum over a slice, such as a weight's gradient or a batch's moments.
 *
 * Its terms are numbered through the slice's samples, and cut into chunks. Each chunk is summed from zero, term by
 * term. The total is the first chunk's sum, plus the second's, and so on. The cuts follow from a sample's shape alone,
 * so threads may take the chunks side by side, and a tile may end within one.
 *
 * With chunks of 4:   samples of 6 terms    |. . . .|. .|. . . .|. .|      each is cut by itself
 *                     samples of 2 terms    |. . . .|. . . .|. .|          as many whole ones as fit */
#ifndef CV_DEVICE_CHUNKING_H
#define CV_DEVICE_CHUNKING_H

#include "base/common.h"

typedef struct {
    int64_t terms; /* of one sample */
    int64_t size;  /* the most terms in a chunk */
} cv_chunking;

/* The cuts repeat after so many terms. */
static inline int64_t cv_chunk_period(cv_chunking chunking)
{
    return cv_max(1, chunking.size / chunking.terms) * chunking.terms;
}

static inline int64_t cv_chunk_of_term(cv_chunking chunking, int64_t term)
{
    int64_t period = cv_chunk_period(chunking);
    return term / period * cv_ceil_div(period, chunking.size) + term % period / chunking.size;
}

static inline int64_t cv_first_term_of_chunk(cv_chunking chunking, int64_t chunk)
{
    int64_t period = cv_chunk_period(chunking);
    int64_t in_period = cv_ceil_div(period, chunking.size);
    return chunk / in_period * period + chunk % in_period * chunking.size;
}

/* Where the chunk that holds `term` ends, in a slice of `count` terms. */
static inline int64_t cv_end_of_chunk(cv_chunking chunking, int64_t term, int64_t count)
{
    return cv_min(count, cv_first_term_of_chunk(chunking, cv_chunk_of_term(chunking, term) + 1));
}

/* What a total starts from: adding the first chunk to it changes nothing, not even the sign of a zero. */
#define CV_EMPTY_TOTAL (-0.0f)

#endif
