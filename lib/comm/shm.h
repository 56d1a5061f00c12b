/* The transport between the processes of one host, through memory that they share. */
#ifndef CV_COMM_SHM_H
#define CV_COMM_SHM_H

#include "comm/transport.h"

#include <stdatomic.h>

typedef struct {
    int rank, ranks;
    void *region;           /* of cv_shm_bytes, zeroed, and mapped by all the ranks */
    atomic_uint *heartbeat; /* the rank adds to it at each exchange and while it waits, to show that it is alive */
    double spin;            /* seconds that a wait stays awake */
} cv_shm_settings;

size_t cv_shm_bytes(int ranks);
cv_transport *cv_shm_open(const cv_shm_settings *settings, cv_error *err);

#endif
