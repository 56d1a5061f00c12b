/* A stand-in for NCCL, in which messages are files in the current folder. As with a non-blocking communicator, a group
 * is not yet on its stream when it ends: that takes polling. */
#include "base/base.h"
#include "cuda/emulator/emulator.h"

#include <nccl.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_RANKS = 16, MOST_MESSAGES = 256, GROUPS_BEFORE_LOSS = 9 };

typedef struct {
    void *data;
    size_t bytes;
    bool is_send;
    char path[192];
} message;

static struct ncclComm {
    ncclUniqueId id;
    int rank, ranks, groups, polls;
    long sent[MOST_RANKS], received[MOST_RANKS];
    message messages[MOST_MESSAGES];
    int count;
    cudaStream_t stream;
    enum { IDLE, GROUPING, ENDED, QUEUED } state;
    bool is_aborted;
} only;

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
    char claim[192];
    snprintf(claim, sizeof claim, "%s-device%d", id.internal, current_device());
    FILE *file = fopen(claim, "wx");
    if (!file) return ncclInvalidUsage; /* two ranks on one GPU */
    fclose(file);
    only = (struct ncclComm){id, rank, ranks, .state = ENDED};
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
    *m = (message){data, bytes, is_send, ""};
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
    const char *lost = getenv("EMULATOR_LOST_RANK");
    if (m->is_send && lost && strtol(lost, NULL, 10) == only.rank && only.groups > GROUPS_BEFORE_LOSS) return true;
    char partial[200];
    snprintf(partial, sizeof partial, "%s.part", m->path);
    FILE *file = fopen(m->is_send ? partial : m->path, m->is_send ? "wb" : "rb");
    if (!file) return false;
    /* A send and its receive must be of one size. */
    REQUIRE(m->is_send ? fwrite(m->data, 1, m->bytes, file) == m->bytes
                       : fread(m->data, 1, m->bytes, file) == m->bytes && fgetc(file) == EOF);
    fclose(file);
    return (m->is_send ? rename(partial, m->path) : unlink(m->path)) == 0;
}

static bool exchange(void *unused)
{
    bool is_done = true;
    for (message *m = only.messages; !only.is_aborted && m < only.messages + only.count; m++) {
        if (m->data && deliver(m)) m->data = NULL;
        is_done = is_done && !m->data;
    }
    return is_done;
}

/* An emulated stream runs only when it is asked to, so this stays in progress until the group is done. */
ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *state)
{
    REQUIRE(!comm->is_aborted);
    if (comm->state == ENDED && ++comm->polls > 1) {
        if (comm->count) enqueue(comm->stream, exchange, "", 0);
        comm->state = QUEUED;
    }
    if (comm->state == QUEUED && (!comm->count || drain(comm->stream))) comm->state = IDLE;
    *state = comm->state == IDLE ? ncclSuccess : ncclInProgress;
    return ncclSuccess;
}

ncclResult_t ncclCommFinalize(ncclComm_t comm)
{
    REQUIRE(comm->state == IDLE);
    return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm)
{
    REQUIRE(comm->state == IDLE);
    return ncclCommAbort(comm);
}

ncclResult_t ncclCommAbort(ncclComm_t comm)
{
    REQUIRE(!comm->is_aborted);
    comm->is_aborted = true;
    return ncclSuccess;
}
