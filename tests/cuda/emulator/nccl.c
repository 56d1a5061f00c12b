/* A stand-in for NCCL, in which messages are files in the current folder. As with a non-blocking communicator, a group
 * is not yet on its stream when it ends: that takes polling. Success then means only that it is queued.
 *
 * A real device goes on while its host waits for a peer, and the peer may need its messages. So a thread runs the
 * streams of a rank whose host has gone quiet. */
#include "base/base.h"
#include "cuda/emulator/emulator.h"

#include <nccl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_RANKS = 16, MOST_MESSAGES = 256, GROUPS_BEFORE_FAULT = 9, QUIET_MICROSECONDS = 2000 };

typedef struct {
    void *data;
    size_t bytes;
    bool is_send, is_lost;
    char path[192];
} message;

static struct ncclComm {
    ncclUniqueId id;
    int rank, ranks, groups, polls;
    long sent[MOST_RANKS], received[MOST_RANKS];
    message messages[MOST_MESSAGES + 1];
    int count;
    cudaStream_t stream;
    enum { IDLE, GROUPING, ENDED } state;
    atomic_int unfinished_groups;
    atomic_bool is_aborted, misses_a_message;
    pthread_t progress;
} only;

static bool has_fault(const char *name)
{
    return only.groups > GROUPS_BEFORE_FAULT && cv_equal(getenv("EMULATOR_NCCL_FAULT"), name);
}

static void *keep_going(void *unused)
{
    while (!only.is_aborted) {
        usleep(QUIET_MICROSECONDS);
        progress_if_idle();
    }
    return NULL;
}

ncclResult_t ncclGetVersion(int *version)
{
    *version = 0;
    return ncclSuccess;
}

const char *ncclGetErrorString(ncclResult_t result)
{
    return "an emulated error";
}

const char *ncclGetLastError(ncclComm_t comm)
{
    return "";
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *id)
{
    snprintf(id->internal, sizeof id->internal, "nccl-%d", (int)getpid());
    return ncclSuccess;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *comm, int ranks, ncclUniqueId id, int rank, ncclConfig_t *config)
{
    REQUIRE(config->blocking == 0 && ranks <= MOST_RANKS && strncmp(id.internal, "nccl-", 5) == 0);
    char claim[256];
    const char *host = getenv("NCCL_HOSTID");
    snprintf(claim, sizeof claim, "%s-%.64s-device%d", id.internal, host ? host : "", current_device());
    FILE *file = fopen(claim, "wx");
    if (!file)
        return ncclInvalidUsage; /* two ranks on one GPU of one host */
    fclose(file);
    only = (struct ncclComm){id, rank, ranks, .state = ENDED};
    REQUIRE(pthread_create(&only.progress, NULL, keep_going, NULL) == 0);
    *comm = &only;
    return ncclInProgress;
}

ncclResult_t ncclGroupStart(void)
{
    REQUIRE(only.state == IDLE && !only.is_aborted && !is_capturing());
    only.state = GROUPING;
    only.count = 0;
    return ncclSuccess;
}

static ncclResult_t post(void *data, size_t bytes, ncclDataType_t type, int peer, cudaStream_t stream, bool is_send)
{
    REQUIRE(only.state == GROUPING && type == ncclUint8 && peer >= 0 && peer < only.ranks && peer != only.rank);
    REQUIRE(only.count < MOST_MESSAGES && is_device_range(data, bytes, 1));
    message *m = &only.messages[only.count++];
    long number = is_send ? only.sent[peer]++ : only.received[peer]++;
    *m = (message){.data = data, .bytes = bytes, .is_send = is_send};
    m->is_lost = has_fault("silence") || has_fault("error");
    ncclUniqueId id = only.id;
    snprintf(m->path, sizeof m->path, "%.32s-%d-%d-%ld", id.internal, is_send ? only.rank : peer,
             is_send ? peer : only.rank, number);
    only.stream = stream;
    return ncclSuccess;
}

ncclResult_t ncclSend(const void *data, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream)
{
    return post((void *)data, count, type, peer, stream, true);
}

ncclResult_t ncclRecv(void *data, size_t count, ncclDataType_t type, int peer, ncclComm_t comm, cudaStream_t stream)
{
    return post(data, count, type, peer, stream, false);
}

ncclResult_t ncclGroupEnd(void)
{
    REQUIRE(only.state == GROUPING);
    only.state = ENDED;
    only.polls = 0;
    only.groups++;
    return ncclInProgress;
}

static bool deliver(message *m)
{
    if (m->is_lost) {
        only.misses_a_message = true;
        return false;
    }

    char partial[200];
    snprintf(partial, sizeof partial, "%s.part", m->path);
    FILE *file = fopen(m->is_send ? partial : m->path, m->is_send ? "wb" : "rb");
    if (!file)
        return false;
    /* A send and its receive must be of one size. */
    REQUIRE(m->is_send ? fwrite(m->data, 1, m->bytes, file) == m->bytes
                       : fread(m->data, 1, m->bytes, file) == m->bytes && fgetc(file) == EOF);
    fclose(file);
    return (m->is_send ? rename(partial, m->path) : unlink(m->path)) == 0;
}

/* A group's messages, and then one with no path. */
static bool exchange(void *data)
{
    bool is_done = true;
    for (message *m = data; !only.is_aborted && *m->path; m++) {
        if (m->data && deliver(m))
            m->data = NULL;
        is_done = is_done && !m->data;
    }
    only.unfinished_groups -= is_done;
    return is_done;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *state)
{
    REQUIRE(!comm->is_aborted);
    if (comm->state == ENDED && ++comm->polls > 1 && !has_fault("stall")) {
        comm->messages[comm->count] = (message){0};
        comm->unfinished_groups += comm->count > 0;
        if (comm->count)
            enqueue(comm->stream, exchange, comm->messages, (comm->count + 1) * sizeof(message));
        comm->state = IDLE;
    }

    *state = comm->state == IDLE ? ncclSuccess : ncclInProgress;
    if (*state == ncclSuccess && comm->misses_a_message && has_fault("error"))
        *state = ncclRemoteError;
    return ncclSuccess;
}

ncclResult_t ncclCommFinalize(ncclComm_t comm)
{
    REQUIRE(comm->state == IDLE && !comm->unfinished_groups);
    return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm)
{
    REQUIRE(comm->state == IDLE && !comm->unfinished_groups);
    return ncclCommAbort(comm);
}

ncclResult_t ncclCommAbort(ncclComm_t comm)
{
    REQUIRE(!comm->is_aborted);
    comm->is_aborted = true;
    pthread_join(comm->progress, NULL);
    return ncclSuccess;
}
