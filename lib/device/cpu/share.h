/* Threads inside a slice. A kernel's loop over independent items is shared with the threads that have no slice of their
 * own at that moment. With none, it is a plain call. */
#ifndef CV_DEVICE_CPU_SHARE_H
#define CV_DEVICE_CPU_SHARE_H

#include "device/cpu/kernel.h"

#include <stdatomic.h>

/* Does the items from `begin` up to `end`. The tile is the kernel's, but with the scratch of the thread that runs it.
 */
typedef void cv_part_function(const void *context, const cv_tile *tile, int64_t begin, int64_t end);

/* Work is counted in floats that vectors move. */
enum {
    CV_PRODUCTS_FOR_A_FLOAT = 8, /* so many multiply-adds take as long */
    CV_WORK_OF_A_SCALAR = 8,     /* a step of a loop that has no vectors */
};

/* How many threads could work on the tile's loops at this moment, its own among them. */
int cv_sharing_threads(const cv_tile *tile);

/* `work` is that of one item. A loop with little work is not worth sharing. */
void cv_share(const cv_tile *tile, int64_t items, int64_t work, cv_part_function *function, const void *context);

/* Items that threads take one at a time, in order. So an item may wait for an earlier one. */
typedef struct {
    atomic_llong next;
    int64_t count;
} cv_item_queue;

/* Returns false when there is none left. */
bool cv_take_item(cv_item_queue *queue, int64_t *item);

/* Takes items until there is none left. Each thread that helps calls it. */
typedef void cv_queue_function(const void *context, const cv_tile *tile, cv_item_queue *queue);

void cv_share_in_order(const cv_tile *tile, int64_t items, int64_t work, cv_queue_function *function,
                       const void *context);

#endif
