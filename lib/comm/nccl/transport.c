/* Device bytes between GPUs, over NCCL's sends and receives. Its reductions are not used, because their order of
 * addition follows the number of ranks. The communicator never blocks, so that a lost peer can be given up on. */
#include "comm/nccl/transport.h"

#include "base/memory.h"
#include "base/os/clock.h"

#include <nccl.h>
#include <stdlib.h>

typedef struct {
    cv_transport base;
    cv_backend *backend;
    cv_transport *host;
    ncclComm_t comm; /* NULL once it has been given up on */
} nccl_transport;

static bool check(const nccl_transport *nccl, ncclResult_t result, const char *action, cv_error *err)
{
    if (result == ncclSuccess || result == ncclInProgress)
        return true;
    return cv_fail(err, "NCCL cannot %s on rank %d: %s %s", action, nccl->base.rank, ncclGetErrorString(result),
                   ncclGetLastError(NULL));
}

/* One turn of a wait: asks the communicator for its state, and shows the supervisor that this rank is alive. */
static bool poll_state(const nccl_transport *nccl, ncclResult_t *state, cv_error *err)
{
    if (!check(nccl, ncclCommGetAsyncError(nccl->comm, state), "report its state", err))
        return false;
    if (!check(nccl, *state, "reach another rank", err))
        return false;
    return cv_transport_heartbeat(nccl->host, err);
}

/* The back end calls this while it waits for the device, whose stream may be held up by a lost peer. */
static bool while_waiting(void *context, cv_error *err)
{
    ncclResult_t state;
    return poll_state(context, &state, err);
}

/* Until this returns, the work that was asked for is not on the stream, and nothing may be queued behind it. */
static bool wait_until_ready(const nccl_transport *nccl, cv_error *err)
{
    ncclResult_t state = ncclInProgress;
    cv_patience patience = {0};
    do {
        if (!poll_state(nccl, &state, err))
            return false;
        if (state == ncclSuccess)
            return true;
    } while (cv_patience_wait(&patience, nccl->base.timeout));

    return cv_fail(err, "rank %d has had no answer over NCCL for %g seconds (trainer.timeout): another rank is lost",
                   nccl->base.rank, nccl->base.timeout);
}

/* Aborting also ends the kernels that wait on the peer, which lets the stream drain. */
static void give_up(nccl_transport *nccl)
{
    if (nccl->comm)
        ncclCommAbort(nccl->comm);
    nccl->comm = NULL;
    nccl->backend->while_waiting = NULL;
}

static bool post_messages(const nccl_transport *nccl, const cv_message *sends, int send_count,
                          const cv_message *receives, int receive_count, cv_error *err)
{
    void *stream = nccl->backend->queue;

    for (int i = 0; i < send_count; i++) {
        const cv_message *message = &sends[i];
        if (message->bytes == 0)
            continue;
        ncclResult_t result = ncclSend(message->data, message->bytes, ncclUint8, message->peer, nccl->comm, stream);
        if (!check(nccl, result, "send", err))
            return false;
    }

    for (int i = 0; i < receive_count; i++) {
        const cv_message *message = &receives[i];
        if (message->bytes == 0)
            continue;
        ncclResult_t result = ncclRecv(message->data, message->bytes, ncclUint8, message->peer, nccl->comm, stream);
        if (!check(nccl, result, "receive", err))
            return false;
    }
    return true;
}

static bool exchange(cv_transport *self, cv_message *sends, int send_count, cv_message *receives, int receive_count,
                     cv_error *err)
{
    nccl_transport *nccl = (nccl_transport *)self;
    nccl->backend->ops->flush(nccl->backend);
    if (!nccl->backend->ops->status(nccl->backend, err))
        goto failed;
    if (!nccl->comm) {
        cv_fail(err, "NCCL has been given up on");
        goto failed;
    }

    /* The group is ended whatever happens in it. */
    bool is_posted = false;
    if (check(nccl, ncclGroupStart(), "start a group", err))
        is_posted = post_messages(nccl, sends, send_count, receives, receive_count, err);
    ncclResult_t ended = ncclGroupEnd();
    if (!is_posted)
        goto failed;
    if (!check(nccl, ended, "end a group", err))
        goto failed;

    bool is_on_the_stream = wait_until_ready(nccl, err);
    if (is_on_the_stream)
        return true;

failed:
    give_up(nccl);
    return false;
}

/* Leaves `comm` as it is if the peers do not finish too. */
static void finish(nccl_transport *nccl)
{
    cv_error ignored;
    if (!check(nccl, ncclCommFinalize(nccl->comm), "finish", &ignored))
        return;
    if (!wait_until_ready(nccl, &ignored))
        return;

    ncclCommDestroy(nccl->comm);
    nccl->comm = NULL;
}

static void close_nccl(cv_transport *self, int status)
{
    nccl_transport *nccl = (nccl_transport *)self;
    if (status == CV_OK && nccl->comm)
        finish(nccl);
    give_up(nccl);
    free(nccl);
}

/* Rank 0 makes the id, and the host's transport carries it, whether that is shared memory or MPI. */
static bool agree_on_id(const nccl_transport *nccl, ncclUniqueId *id, cv_error *err)
{
    bool ok = false;
    char *bytes = NULL;
    size_t size = sizeof *id;
    if (nccl->host->rank == 0) {
        bytes = cv_alloc(1, size, err);
        if (!bytes)
            goto done;
        if (!check(nccl, ncclGetUniqueId((ncclUniqueId *)bytes), "make an id", err))
            goto done;
    }

    if (!cv_transport_share(nccl->host, &bytes, &size, err) || !bytes)
        goto done;
    *id = *(ncclUniqueId *)bytes;
    ok = true;

done:
    free(bytes);
    return ok;
}

static bool start_communicator(nccl_transport *nccl, cv_error *err)
{
    ncclUniqueId id;
    if (!agree_on_id(nccl, &id, err))
        return false;

    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    ncclResult_t result = ncclCommInitRankConfig(&nccl->comm, nccl->base.ranks, id, nccl->base.rank, &config);
    if (!check(nccl, result, "start", err))
        return false;
    return wait_until_ready(nccl, err);
}

cv_transport *cv_nccl_open(cv_backend *backend, cv_transport *host, cv_error *err)
{
    nccl_transport *nccl = cv_alloc(1, sizeof *nccl, err);
    if (!nccl)
        return NULL;

    nccl->base = (cv_transport){
        .rank = host->rank,
        .ranks = host->ranks,
        .timeout = host->timeout,
        .exchange = exchange,
        .close = close_nccl,
    };
    nccl->backend = backend;
    nccl->host = host;
    if (!start_communicator(nccl, err)) {
        close_nccl(&nccl->base, CV_FAILED);
        return NULL;
    }

    backend->while_waiting = while_waiting;
    backend->waiter = nccl;
    return &nccl->base;
}
