/* The batches of an epoch whose samples differ in shape. Going through the epoch's order, a sample joins the open batch
 * of its signature, which runs when it is full. The rest run at the end, in the order in which they were opened. With
 * batches of 2:
 *
 *   order     a1 b1 c1 b2 a2 a3
 *   batches   (b1 b2) (a1 a2) (c1) (a3) */
#ifndef CV_DATA_ORDER_MIXED_H
#define CV_DATA_ORDER_MIXED_H

#include "base/memory.h"

#include <stdint.h>

typedef struct {
    int64_t size;
    int64_t start; /* among `samples` */
    int signature;
} cv_mixed_batch;

typedef struct {
    int64_t batch_size;
    int64_t *samples;  /* batch by batch */
    int64_t *schedule; /* the batches, in the order in which they run */
    int64_t count;     /* of the batches that run */

    cv_mixed_batch *batches; /* in the order in which they were opened */
    int64_t opened;
    int64_t *open;     /* by signature: 1 + its open batch, or 0 */
    int64_t *arrivals; /* the samples, in the epoch's order */
    int64_t *joined;   /* and the batch that each has joined */
    int64_t arrived;
} cv_mixed_epoch;

/* With room for so many samples and signatures. It can serve any number of epochs. */
bool cv_mixed_epoch_create(cv_mixed_epoch *epoch, int64_t samples, int signatures, int64_t batch_size, cv_arena *arena,
                           cv_error *err);

/* Begin, add the samples in the epoch's order, and end. Without `keeps_rest`, only the full batches run. */
void cv_mixed_epoch_begin(cv_mixed_epoch *epoch);
void cv_mixed_epoch_add(cv_mixed_epoch *epoch, int64_t sample, int signature);
void cv_mixed_epoch_end(cv_mixed_epoch *epoch, bool keeps_rest);

/* Has the open batch of a signature run next, as it is. There need not be one. */
void cv_mixed_epoch_close_batch(cv_mixed_epoch *epoch, int signature);

static inline const cv_mixed_batch *cv_mixed_epoch_batch(const cv_mixed_epoch *epoch, int64_t number)
{
    return &epoch->batches[epoch->schedule[number]];
}

#endif
