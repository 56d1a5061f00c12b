/* Device bytes between GPUs, over NCCL's sends and receives. Its reductions are not used, because their order of
 * addition follows the number of ranks. The communicator never blocks, so that a lost peer can be given up on.
 *
 * This file also holds the CUDA module's table. */
#include "comm/comm.h"

#include <nccl.h>
#include <stdio.h>

typedef struct {
    cv_transport base;
    cv_backend *backend;
    cv_transport *host;
    ncclComm_t comm;
} nccl;

static bool check(const nccl *n, ncclResult_t result, const char *action, cv_error *err)
{
    if (result == ncclSuccess || result == ncclInProgress)
        return true;
    return cv_fail(err, "NCCL cannot %s on rank %d: %s %s", action, n->base.rank, ncclGetErrorString(result),
                   ncclGetLastError(NULL));
}

static bool poll(const nccl *n, ncclResult_t *state, cv_error *err)
{
    return check(n, ncclCommGetAsyncError(n->comm, state), "report its state", err) &&
           check(n, *state, "reach another rank", err) && cv_transport_heartbeat(n->host, err);
}

static bool while_waiting(void *context, cv_error *err)
{
    ncclResult_t state;
    return poll(context, &state, err);
}

/* Until this returns, the work that was asked for is not on the stream, and nothing may be queued behind it. */
static bool settle(const nccl *n, cv_error *err)
{
    ncclResult_t state = ncclInProgress;
    for (cv_patience patience = {0}; poll(n, &state, err);) {
        if (state == ncclSuccess)
            return true;
        if (!cv_patience_wait(&patience, n->base.timeout))
            return cv_fail(err,
                           "rank %d has had no answer over NCCL for %g seconds (trainer.timeout): another rank is lost",
                           n->base.rank, n->base.timeout);
    }
    return false;
}

/* Aborting also ends the kernels that wait on the peer, which lets the stream drain. */
static bool give_up(nccl *n)
{
    if (n->comm)
        ncclCommAbort(n->comm);
    n->comm = NULL;
    n->backend->while_waiting = NULL;
    return false;
}

static bool exchange(cv_transport *self, cv_message *sends, int send_count, cv_message *receives, int receive_count,
                     cv_error *err)
{
    nccl *n = (nccl *)self;
    if (!n->backend->ops->status(n->backend, err) || !(n->comm || cv_fail(err, "NCCL has been given up on")))
        return give_up(n);
    bool ok = check(n, ncclGroupStart(), "start a group", err);
    for (int i = 0; ok && i < send_count; i++)
        ok = !sends[i].bytes ||
             check(n, ncclSend(sends[i].data, sends[i].bytes, ncclUint8, sends[i].peer, n->comm, n->backend->queue),
                   "send", err);
    for (int i = 0; ok && i < receive_count; i++)
        ok = !receives[i].bytes || check(n,
                                         ncclRecv(receives[i].data, receives[i].bytes, ncclUint8, receives[i].peer,
                                                  n->comm, n->backend->queue),
                                         "receive", err);
    ncclResult_t ended = ncclGroupEnd();
    return (ok && check(n, ended, "end a group", err) && settle(n, err)) || give_up(n);
}

static void close_nccl(cv_transport *self, int status)
{
    nccl *n = (nccl *)self;
    cv_error ignored;
    if (!status && n->comm && check(n, ncclCommFinalize(n->comm), "finish", &ignored) && settle(n, &ignored)) {
        ncclCommDestroy(n->comm);
        n->comm = NULL;
    }
    give_up(n);
    free(n);
}

/* Rank 0 makes the id, and the host's transport carries it, whether that is shared memory or MPI. */
static cv_transport *open_nccl(cv_backend *backend, cv_transport *host, cv_error *err)
{
    nccl *n = cv_alloc(1, sizeof *n, err);
    size_t size = sizeof(ncclUniqueId);
    char *id = n && host->rank == 0 ? cv_alloc(1, size, err) : NULL;
    if (!n)
        return NULL;
    *n = (nccl){{host->rank, host->ranks, host->timeout, exchange, .close = close_nccl}, backend, host};
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    bool ok = (host->rank > 0 || (id && check(n, ncclGetUniqueId((ncclUniqueId *)id), "make an id", err))) &&
              cv_transport_share(host, &id, &size, err) && id &&
              check(n, ncclCommInitRankConfig(&n->comm, host->ranks, *(ncclUniqueId *)id, host->rank, &config), "start",
                    err) &&
              settle(n, err);
    free(id);
    if (!ok) {
        close_nccl(&n->base, CV_FAILED);
        return NULL;
    }
    backend->while_waiting = while_waiting;
    backend->waiter = n;
    return &n->base;
}

static cv_backend *open_backend(const cv_backend_settings *settings, cv_error *err)
{
    int version = 0;
    cv_backend *backend = cv_cuda_open(settings, err);
    if (!backend || ncclGetVersion(&version) != ncclSuccess)
        return backend;
    cv_library *library = backend->libraries;
    while (library->name)
        library++;
    library->name = "nccl";
    snprintf(library->version, sizeof library->version, "%d", version);
    return backend;
}

__attribute__((visibility("default")))
const cv_cuda_functions cv_cuda_functions_v1 = {cv_cuda_count, open_backend, open_nccl};
