/* Bytes between hosts, over MPI. Nothing here blocks inside MPI: every wait polls, so that it has a deadline and hears
 * of another rank's failure. */
#include "comm/transport.h"

#include "base/common.h"
#include "base/memory.h"
#include "base/os/clock.h"
#include "comm/modules.h"

#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

enum { DATA_TAG, ALERT_TAG };

/* MPI counts bytes in an int, so a longer message goes in pieces. */
enum { LARGEST_PIECE = 1 << 30 };

enum { ALERT_SECONDS = 2, CLOSING_SECONDS = 30 };

typedef enum { SEND, RECEIVE } direction;

typedef struct {
    cv_transport base;

    /* The requests of the current exchange, and the peer of each. */
    MPI_Request *requests;
    int *peers;
    int count, capacity;

    cv_error alert; /* must outlast its send */
} mpi_transport;

static bool check(int code, const char *action, cv_error *err)
{
    if (code == MPI_SUCCESS)
        return true;

    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(code, text, &length);
    return cv_fail(err, "MPI cannot %s: %s", action, text);
}

/* For one more request. */
static bool make_room(mpi_transport *mpi, cv_error *err)
{
    if (mpi->count < mpi->capacity)
        return true;
    int capacity = 2 * mpi->capacity + 64;

    MPI_Request *requests = realloc(mpi->requests, capacity * sizeof(MPI_Request));
    if (!requests)
        return cv_fail(err, "out of memory");
    mpi->requests = requests;

    int *peers = realloc(mpi->peers, capacity * sizeof *peers);
    if (!peers)
        return cv_fail(err, "out of memory");
    mpi->peers = peers;

    mpi->capacity = capacity;
    return true;
}

static bool post_piece(mpi_transport *mpi, int peer, char *data, int bytes, direction way, cv_error *err)
{
    if (!make_room(mpi, err))
        return false;
    MPI_Request *request = &mpi->requests[mpi->count];
    mpi->peers[mpi->count] = peer;
    mpi->count++;

    if (way == SEND)
        return check(MPI_Isend(data, bytes, MPI_BYTE, peer, DATA_TAG, MPI_COMM_WORLD, request), "send", err);
    return check(MPI_Irecv(data, bytes, MPI_BYTE, peer, DATA_TAG, MPI_COMM_WORLD, request), "receive", err);
}

static bool post(mpi_transport *mpi, const cv_message *messages, int count, direction way, cv_error *err)
{
    for (int i = 0; i < count; i++) {
        const cv_message *message = &messages[i];
        for (size_t start = 0; start < message->bytes; start += LARGEST_PIECE) {
            int bytes = (int)cv_min(LARGEST_PIECE, message->bytes - start);
            if (!post_piece(mpi, message->peer, (char *)message->data + start, bytes, way, err))
                return false;
        }
    }
    return true;
}

/* True if another rank has sent its error, which is then in `err`. */
static bool take_alert(cv_error *err)
{
    int is_waiting = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, ALERT_TAG, MPI_COMM_WORLD, &is_waiting, &status);
    if (!is_waiting)
        return false;

    MPI_Recv(err, sizeof *err, MPI_BYTE, status.MPI_SOURCE, ALERT_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    cv_error_prefix(err, "on rank %d", status.MPI_SOURCE);
    return true;
}

static bool is_awaited(mpi_transport *mpi, int peer)
{
    for (int i = 0; i < mpi->count; i++) {
        if (mpi->peers[i] != peer)
            continue;

        int is_done = 1;
        MPI_Test(&mpi->requests[i], &is_done, MPI_STATUS_IGNORE);
        if (!is_done)
            return true;
    }
    return false;
}

/* Names every peer that is awaited, since some may only be waiting for the one at fault. */
static bool time_out(mpi_transport *mpi, cv_error *err)
{
    enum { MOST_NAMED = 16 };

    cv_fail(err, "rank");
    int named = 0;
    for (int peer = 0; peer < mpi->base.ranks && named < MOST_NAMED; peer++) {
        if (!is_awaited(mpi, peer))
            continue;
        cv_error_append(err, "%s %d", named > 0 ? " and rank" : "", peer);
        named++;
    }

    cv_error_append(err,
                    " did not answer rank %d for %g seconds (trainer.timeout): a rank is frozen, or a link is down",
                    mpi->base.rank, mpi->base.timeout);
    return false;
}

static bool exchange(cv_transport *self, cv_message *sends, int send_count, cv_message *receives, int receive_count,
                     cv_error *err)
{
    mpi_transport *mpi = (mpi_transport *)self;
    mpi->count = 0;
    if (!post(mpi, receives, receive_count, RECEIVE, err))
        return false;
    if (!post(mpi, sends, send_count, SEND, err))
        return false;

    cv_patience patience = {0};
    do {
        int is_done = 0;
        if (!check(MPI_Testall(mpi->count, mpi->requests, &is_done, MPI_STATUSES_IGNORE), "exchange", err))
            return false;
        if (is_done)
            return true;
        if (take_alert(err))
            return false;
    } while (cv_patience_wait(&patience, self->timeout));

    return time_out(mpi, err);
}

static bool alert(cv_transport *self, const cv_error *err)
{
    mpi_transport *mpi = (mpi_transport *)self;
    mpi->alert = *err;
    mpi->count = 0;

    cv_error ignored = {0};
    if (!make_room(mpi, &ignored))
        return false;

    /* A synchronous send is done only once rank 0 has taken it. */
    MPI_Request *request = &mpi->requests[0];
    if (MPI_Issend(&mpi->alert, sizeof mpi->alert, MPI_BYTE, 0, ALERT_TAG, MPI_COMM_WORLD, request) != MPI_SUCCESS)
        return false;

    /* MPI sends only while it is being called, so this polls for a moment. */
    int is_taken = 0;
    cv_patience patience = {0};
    while (!is_taken && cv_patience_wait(&patience, ALERT_SECONDS))
        MPI_Test(request, &is_taken, MPI_STATUS_IGNORE);
    return is_taken;
}

static void close_mpi(cv_transport *self, int status)
{
    /* Both of these calls wait for others, with no deadline of their own. */
    alarm(CLOSING_SECONDS);
    if (status != CV_OK)
        MPI_Abort(MPI_COMM_WORLD, status);
    MPI_Finalize();
    alarm(0);

    mpi_transport *mpi = (mpi_transport *)self;
    free(mpi->requests);
    free(mpi->peers);
    free(mpi);
}

static cv_transport *open_mpi(int ranks, cv_error *err)
{
    int thread_support = 0;
    if (!check(MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &thread_support), "start", err))
        return NULL;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);

    int rank = 0;
    int connected = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &connected);
    if (connected != ranks) {
        cv_refuse(err, "the launcher started %d processes, but MPI connects %d; with srun, add --mpi=pmix", ranks,
                  connected);
        return NULL;
    }

    mpi_transport *mpi = cv_alloc(1, sizeof *mpi, err);
    if (!mpi)
        return NULL;
    mpi->base = (cv_transport){
        .rank = rank,
        .ranks = ranks,
        .timeout = CV_DEFAULT_TIMEOUT,
        .exchange = exchange,
        .alert = alert,
        .close = close_mpi,
    };
    return &mpi->base;
}

__attribute__((visibility("default"))) cv_mpi_open_function *const cv_mpi_open_v1 = open_mpi;
