/* Sums across slices in one fixed tree, whatever the number of ranks, over transports that only move bytes. */
#ifndef CV_COMM_H
#define CV_COMM_H

#include "device/backend.h"

enum { CV_MAX_RANKS = 1024 };

typedef struct {
    int peer;
    void *data;
    size_t bytes;
} cv_message;

typedef struct cv_transport {
    int rank, ranks;
    double timeout; /* seconds that a peer may be silent */
    /* Returns when all messages have gone and come, or fails at its deadline. Messages between two ranks keep their
     * order. The lists are used up. */
    bool (*exchange)(struct cv_transport *self, cv_message *sends, int send_count, cv_message *receives,
                     int receive_count, cv_error *err);
    /* If there is no supervisor to end the others: makes rank 0's exchanges fail with this error. False if
     * rank 0 has not taken it. */
    bool (*alert)(struct cv_transport *self, const cv_error *err);
    /* With a `status` other than 0, this may end the process and its peers. */
    void (*close)(struct cv_transport *self, int status);
    bool stops_the_device; /* so nothing is gained by exchanging on a side queue */
} cv_transport;

/* The shared-memory transport. All ranks map one zeroed `region` of cv_shm_bytes. A rank adds to its `heartbeat` at
 * each exchange and while it waits, to show that it is alive. */
size_t cv_shm_bytes(int ranks);
typedef struct {
    int rank, ranks;
    void *region;
    atomic_uint *heartbeat;
    double spin;
} cv_shm_settings;
cv_transport *cv_shm_open(const cv_shm_settings *settings, cv_error *err);

/* The MPI transport, in a module. `ranks` is how many the launcher started. */
typedef cv_transport *cv_mpi_open_function(int ranks, cv_error *err);

/* Transports of a device's bytes. They borrow the back end, and the `host` transport that the ranks met on. */
typedef cv_transport *cv_link_open_function(cv_backend *backend, cv_transport *host, cv_error *err);
cv_link_open_function cv_staged_open;

/* The CUDA module's table. */
typedef struct {
    int (*count)(cv_error *err);
    cv_backend *(*open)(const cv_backend_settings *settings, cv_error *err);
    cv_link_open_function *open_nccl;
} cv_cuda_functions;

/* Shows that this rank is alive. */
static inline bool cv_transport_heartbeat(cv_transport *transport, cv_error *err)
{
    return transport->exchange(transport, NULL, 0, NULL, 0, err);
}

/* Rank r owns the slices from cv_first_slice(r) up to cv_first_slice(r + 1). Rank 0 always owns one. */
static inline int cv_first_slice(int rank, int ranks, int slices)
{
    return (int)cv_ceil_div((int64_t)rank * slices, ranks);
}

/* What this rank's sums have cost so far. An exchange is one wait for the peers. */
typedef struct {
    int64_t exchanges, sent_bytes;
} cv_traffic;

typedef struct cv_comm cv_comm;
/* Borrows the back end, which does the adding, and the transports: `link` moves the back end's memory. */
cv_comm *cv_comm_create(cv_transport *transport, cv_transport *link, cv_backend *backend, int slices, cv_error *err);
void cv_comm_free(cv_comm *comm);
int cv_comm_ranks(const cv_comm *comm);
/* Into how many whole subtrees this rank's slices fall. */
int cv_comm_own_subtrees(const cv_comm *comm);
cv_traffic cv_comm_traffic(const cv_comm *comm);

/* Doubles, then floats; both lengths are multiples of CV_ALIGNMENT. */
typedef struct {
    char *partials; /* of the rank's first slice; summing overwrites them */
    size_t slice_stride;
    char *total;
    size_t double_bytes, bytes;
    bool can_wait;     /* nothing reads the total before cv_comm_join, so the sum may go on beside later work */
    bool has_subtrees; /* the rank's own are added up already */
} cv_bucket;
/* Makes room for a bucket, so that summing it allocates nothing. */
bool cv_comm_reserve(cv_comm *comm, size_t bytes, cv_error *err);
bool cv_comm_sum(cv_comm *comm, const cv_bucket *bucket, cv_error *err);

void cv_comm_join(cv_comm *comm);

/* Rank r gives the host bytes from offsets[r] up to offsets[r + 1] of `data`, and gets all the others. */
bool cv_comm_gather(cv_comm *comm, void *data, const size_t *offsets, cv_error *err);
/* The same with `bytes` from each rank, before there is a cv_comm. */
bool cv_transport_gather(cv_transport *transport, void *data, size_t bytes, cv_error *err);
/* Rank 0 gives a buffer from malloc, which may be NULL; the others get a new one with the same bytes. */
bool cv_transport_share(cv_transport *transport, char **data, size_t *size, cv_error *err);
/* Replaces `value` by the largest that any rank gave. */
bool cv_comm_max(cv_comm *comm, int *value, cv_error *err);

#endif
