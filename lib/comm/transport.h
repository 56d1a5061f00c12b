/* A transport moves bytes between the ranks of a job, and does no arithmetic. */
#ifndef CV_COMM_TRANSPORT_H
#define CV_COMM_TRANSPORT_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

enum { CV_MAX_RANKS = 1024 };

/* A transport's timeout in seconds, until its owner sets another. */
enum { CV_DEFAULT_TIMEOUT = 600 };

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

    /* Only where there is no supervisor to end the other ranks: makes rank 0's exchanges fail with this error. False if
     * rank 0 has not taken it. */
    bool (*alert)(struct cv_transport *self, const cv_error *err);

    /* Frees the transport. With a `status` other than 0, this may end the process and its peers. */
    void (*close)(struct cv_transport *self, int status);

    bool stops_the_device; /* so nothing is gained by exchanging on a side queue */
} cv_transport;

/* For a job of one rank, on any device. It needs no launcher and no shared memory. */
cv_transport *cv_transport_create_alone(cv_error *err);

/* Shows that this rank is alive. */
bool cv_transport_heartbeat(cv_transport *transport, cv_error *err);

/* Every rank must make the calls below, in the same order. */

/* `data` has a piece of `bytes` for each rank. A rank gives its own piece, and gets all the others. */
bool cv_transport_gather(cv_transport *transport, void *data, size_t bytes, cv_error *err);

/* The same, where rank r's piece runs from offsets[r] up to offsets[r + 1]. It allocates nothing: `scratch` has room
 * for two messages for each rank. */
bool cv_transport_gather_pieces(cv_transport *transport, void *data, const size_t *offsets, cv_message *scratch,
                                cv_error *err);

/* Rank 0 gives a buffer from malloc, which may be NULL; the others get a new one with the same bytes. */
bool cv_transport_share(cv_transport *transport, char **data, size_t *size, cv_error *err);

#endif
