/* Takes a sum in the order of device/chunking.h, whatever the tiles and the threads.
 *
 * A kernel only says how to extend a chunk's running sums, its chain, by some terms. A chain that is unfinished at the
 * end of a tile is carried to the next. Threads take whole chunks, and add them to the total in turn. */
#ifndef CV_DEVICE_CPU_LONG_SUM_H
#define CV_DEVICE_CPU_LONG_SUM_H

#include "device/chunking.h"
#include "device/cpu/kernel.h"

/* Consecutive terms of one chunk. */
typedef struct {
    int64_t begin, end; /* numbered through the tile */
    int64_t band;
    void *chain;
    bool is_fresh; /* the chain holds nothing yet, not even zeros */
} cv_terms;

typedef struct {
    cv_chunking chunking;
    int64_t bands; /* parts of the result, which are summed apart */

    /* The rest are for one band. */
    cv_dtype dtype; /* CV_F32 or CV_F64 */
    size_t chain_bytes;
    int64_t work; /* of a term: see share.h */
    void (*extend)(const void *context, const cv_tile *tile, const cv_terms *terms);

    /* If what is added to the total is not the chain itself: */
    size_t total_bytes;
    void (*finish)(const void *context, const void *chain, void *sum);
} cv_long_sum;

/* Takes the call's carry, and adds to the scratch that the kernel has asked for. */
void cv_long_sum_plan(const cv_long_sum *sum, cv_planned_call *planned);

/* Adds the terms of the tile's rows. */
void cv_long_sum_add(const cv_long_sum *sum, const cv_tile *tile, const void *context);

/* For a sum within one sample: takes all of it, with its terms numbered from 0. */
void cv_long_sum_of_a_sample(const cv_long_sum *sum, const cv_tile *tile, const void *context);

/* It is complete after the slice's last tile. */
void *cv_long_sum_total(const cv_long_sum *sum, const cv_tile *tile, int64_t band);

#endif
