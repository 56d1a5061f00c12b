/* Sums across slices, with the same additions in the same order on any number of ranks. tree.c draws an example. */
#ifndef CV_COMM_TREE_H
#define CV_COMM_TREE_H

#include "base/common.h"
#include "comm/transport.h"
#include "device/backend.h"

/* Rank r owns the slices from cv_first_slice(r) up to cv_first_slice(r + 1). Rank 0 always owns one. */
static inline int cv_first_slice(int rank, int ranks, int slices)
{
    return (int)cv_ceil_div((int64_t)rank * slices, ranks);
}

/* One rank's means of summing: its place in the tree, and room for its messages. */
typedef struct cv_comm cv_comm;

/* Borrows the back end, which does the adding, and the transports. `transport` moves the host's memory and `link` the
 * back end's; they may be the same. */
cv_comm *cv_comm_create(cv_transport *transport, cv_transport *link, cv_backend *backend, int slices, cv_error *err);
void cv_comm_free(cv_comm *comm);

int cv_comm_ranks(const cv_comm *comm);

/* Into how many whole subtrees this rank's slices fall. */
int cv_comm_own_subtrees(const cv_comm *comm);

/* What this rank's sums have cost so far. An exchange is one wait for the peers. */
typedef struct {
    int64_t exchanges;
    int64_t sent_bytes;
} cv_traffic;

cv_traffic cv_comm_traffic(const cv_comm *comm);

/* Values that are summed together, in the back end's memory: doubles, and then floats. */
typedef struct {
    char *partials;      /* of the rank's first slice; summing overwrites them */
    size_t slice_stride; /* bytes from a slice's partials to the next's */
    char *total;
    size_t double_bytes; /* a multiple of CV_ALIGNMENT */
    size_t bytes;        /* of doubles and floats together, and also a multiple */
    bool can_wait;       /* nothing reads the total before cv_comm_join, so the sum may go on beside later work */
    bool has_subtrees;   /* the rank's own are added up already */
} cv_bucket;

/* Makes room for a bucket of this size, so that summing it allocates nothing. */
bool cv_comm_reserve(cv_comm *comm, size_t bytes, cv_error *err);

/* The all-reduce: gives every rank the same total. It takes one exchange, or two if the bucket is large. */
bool cv_comm_sum(cv_comm *comm, const cv_bucket *bucket, cv_error *err);

/* Makes later work on the device wait for the sums that are still going on. */
void cv_comm_join(cv_comm *comm);

/* Rank r gives the host bytes from offsets[r] up to offsets[r + 1] of `data`, and gets all the others. */
bool cv_comm_gather(cv_comm *comm, void *data, const size_t *offsets, cv_error *err);

/* Replaces `value` by the largest that any rank gave. */
bool cv_comm_max(cv_comm *comm, int *value, cv_error *err);

#endif
