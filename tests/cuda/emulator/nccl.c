/* A stand-in for NCCL, in which messages are files in the current folder. As with a non-blocking communicator, a group
 * is not yet on its stream when it ends: that takes polling. Success then means only that it is queued.
 *
 * A real device goes on while its host waits for a peer, and the peer may need its messages. So a thread runs the
 * streams of a rank whose host has gone quiet. */
#include "base/text.h"
#include "cuda/emulator/counts.h"
#include "cuda/emulator/devices.h"
#include "cuda/emulator/emulator.h"
#include "cuda/emulator/memory.h"
#include "cuda/emulator/queue.h"

#include <nccl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_RANKS = 16, MOST_MESSAGES = 256, PATH_BYTES = 192 };
enum { GROUPS_BEFORE_FAULT = 9, POLLS_TO_QUEUE = 2, QUIET_MICROSECONDS = 2000 };
#define ID_PREFIX "nccl-"

typedef struct {
    void *data;
    size_t bytes;
    bool is_send, is_lost, is_delivered;
    char path[PATH_BYTES];
} message;

typedef struct {
    int count;
    message messages[MOST_MESSAGES];
} group;

typedef enum {
    IDLE,
    GROUPING,
    IN_PROGRESS, /* starting up, or putting the last group on its stream */
} comm_state;

struct ncclComm {
    ncclUniqueId id;
    int rank, ranks;
    long sent[MOST_RANKS], received[MOST_RANKS]; /* messages so far, by peer */

    comm_state state;
    int polls; /* since it became IN_PROGRESS */
    int ended_groups;
    group latest;
    cudaStream_t stream; /* the latest group's */

    /* Shared with the thread that runs the streams. */
    atomic_int unfinished_groups;
    atomic_bool is_aborted, misses_a_message;
    pthread_t progress_thread;
};

/* A process has one. */
static struct ncclComm communicator;

static bool has_fault(const char *name)
{
    return communicator.ended_groups > GROUPS_BEFORE_FAULT && setting_is("EMULATOR_NCCL_FAULT", name);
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
    snprintf(id->internal, sizeof id->internal, ID_PREFIX "%d", (int)getpid());
    return ncclSuccess;
}

static void *make_progress(void *unused)
{
    while (!communicator.is_aborted) {
        usleep(QUIET_MICROSECONDS);
        progress_if_idle();
    }
    return NULL;
}

/* NCCL allows one rank on each GPU of each host. False if another has this one. */
static bool claim_device(const ncclUniqueId *id)
{
    const char *host = getenv("NCCL_HOSTID");
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "%.32s-%.64s-device%d", id->internal, host ? host : "", current_device());

    FILE *file = fopen(path, "wx");
    if (!file)
        return false;
    fclose(file);
    return true;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *comm, int ranks, ncclUniqueId id, int rank, ncclConfig_t *config)
{
    REQUIRE(config->blocking == 0);
    REQUIRE(ranks <= MOST_RANKS && cv_starts_with(id.internal, ID_PREFIX));
    if (!claim_device(&id))
        return ncclInvalidUsage;

    communicator = (struct ncclComm){.id = id, .rank = rank, .ranks = ranks, .state = IN_PROGRESS};
    int status = pthread_create(&communicator.progress_thread, NULL, make_progress, NULL);
    REQUIRE(status == 0);

    *comm = &communicator;
    return ncclInProgress;
}

/* Making a group. */

ncclResult_t ncclGroupStart(void)
{
    REQUIRE(communicator.state == IDLE && !communicator.is_aborted && !is_capturing());

    communicator.state = GROUPING;
    communicator.latest.count = 0;
    return ncclSuccess;
}

static message *add_message(ncclComm_t comm, void *data, size_t bytes, int peer, cudaStream_t stream)
{
    REQUIRE(comm->state == GROUPING && comm->latest.count < MOST_MESSAGES);
    REQUIRE(peer >= 0 && peer < comm->ranks && peer != comm->rank);
    REQUIRE(is_device_range(data, bytes, 1));

    comm->stream = stream;
    message *added = &comm->latest.messages[comm->latest.count++];
    *added = (message){.data = data, .bytes = bytes, .is_lost = has_fault("silence") || has_fault("error")};
    return added;
}

/* Messages from one rank to another are matched in the order in which they were posted. */
static void name_message(message *m, ncclUniqueId id, int sender, int receiver, long number)
{
    snprintf(m->path, sizeof m->path, "%.32s-%d-%d-%ld", id.internal, sender, receiver, number);
}

ncclResult_t ncclSend(const void *data, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream)
{
    REQUIRE(type == ncclUint8);

    message *m = add_message(comm, (void *)data, count, peer, stream);
    m->is_send = true;
    name_message(m, comm->id, comm->rank, peer, comm->sent[peer]);
    comm->sent[peer]++;
    return ncclSuccess;
}

ncclResult_t ncclRecv(void *data, size_t count, ncclDataType_t type, int peer, ncclComm_t comm, cudaStream_t stream)
{
    REQUIRE(type == ncclUint8);

    message *m = add_message(comm, data, count, peer, stream);
    name_message(m, comm->id, peer, comm->rank, comm->received[peer]);
    comm->received[peer]++;
    return ncclSuccess;
}

ncclResult_t ncclGroupEnd(void)
{
    REQUIRE(communicator.state == GROUPING);

    communicator.state = IN_PROGRESS;
    communicator.polls = 0;
    communicator.ended_groups++;
    counts.nccl_groups++;
    return ncclInProgress;
}

/* Running a group. */

/* The file gets its name only once it is whole. */
static bool try_to_send(const message *m)
{
    char partial[PATH_BYTES + sizeof ".part"];
    snprintf(partial, sizeof partial, "%s.part", m->path);
    FILE *file = fopen(partial, "wb");
    if (!file)
        return false;

    size_t written = fwrite(m->data, 1, m->bytes, file);
    REQUIRE(written == m->bytes);
    fclose(file);
    return rename(partial, m->path) == 0;
}

static bool try_to_receive(const message *m)
{
    FILE *file = fopen(m->path, "rb");
    if (!file)
        return false;

    size_t got = fread(m->data, 1, m->bytes, file);
    bool has_the_size_of_its_send = got == m->bytes && fgetc(file) == EOF;
    REQUIRE(has_the_size_of_its_send);
    fclose(file);
    return unlink(m->path) == 0;
}

static bool try_to_deliver(const message *m)
{
    if (m->is_lost) {
        communicator.misses_a_message = true;
        return false;
    }
    return m->is_send ? try_to_send(m) : try_to_receive(m);
}

/* After an abort, a group ends with whatever it has. */
static bool do_exchange(void *data)
{
    group *queued = data;
    int waiting = 0;
    for (int i = 0; i < queued->count && !communicator.is_aborted; i++) {
        message *m = &queued->messages[i];
        if (!m->is_delivered)
            m->is_delivered = try_to_deliver(m);
        if (!m->is_delivered)
            waiting++;
    }
    if (waiting > 0)
        return false;

    communicator.unfinished_groups--;
    return true;
}

static void advance(ncclComm_t comm)
{
    comm->polls++;
    if (comm->polls < POLLS_TO_QUEUE || has_fault("stall"))
        return;

    if (comm->latest.count > 0) {
        comm->unfinished_groups++;
        enqueue(comm->stream, do_exchange, &comm->latest, sizeof comm->latest);
    }
    comm->state = IDLE;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *result)
{
    REQUIRE(!comm->is_aborted);
    if (comm->state == IN_PROGRESS)
        advance(comm);

    if (comm->state != IDLE)
        *result = ncclInProgress;
    else if (comm->misses_a_message && has_fault("error"))
        *result = ncclRemoteError;
    else
        *result = ncclSuccess;
    return ncclSuccess;
}

/* Ending. */

ncclResult_t ncclCommFinalize(ncclComm_t comm)
{
    REQUIRE(comm->state == IDLE && comm->unfinished_groups == 0);
    return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm)
{
    REQUIRE(comm->state == IDLE && comm->unfinished_groups == 0);
    return ncclCommAbort(comm);
}

ncclResult_t ncclCommAbort(ncclComm_t comm)
{
    REQUIRE(!comm->is_aborted);

    comm->is_aborted = true;
    pthread_join(comm->progress_thread, NULL);
    return ncclSuccess;
}
