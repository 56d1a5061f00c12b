/* Bytes between hosts, over MPI. Nothing here blocks inside MPI: every wait polls, so that it has a deadline and hears
 * of another rank's failure. */
#include "comm/comm.h"

#include <mpi.h>
#include <unistd.h>

enum { DATA_TAG, ALERT_TAG };
enum { LARGEST_MESSAGE = 1 << 30 };

typedef struct {
    cv_transport base;
    MPI_Request *requests;
    int *peers;
    int count, capacity;
    cv_error alert; /* must outlast its send */
} mpi;

static bool check(int code, const char *action, cv_error *err)
{
    if (code == MPI_SUCCESS)
        return true;
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(code, text, &length);
    return cv_fail(err, "MPI cannot %s: %s", action, text);
}

static bool make_room(mpi *m, cv_error *err)
{
    if (m->count < m->capacity)
        return true;
    int capacity = 2 * m->capacity + 64;
    MPI_Request *requests = realloc(m->requests, capacity * sizeof(MPI_Request));
    if (requests)
        m->requests = requests;
    int *peers = realloc(m->peers, capacity * sizeof *peers);
    if (peers)
        m->peers = peers;
    if (requests && peers)
        m->capacity = capacity;
    return m->capacity == capacity || cv_fail(err, "out of memory");
}

static bool post(mpi *m, const cv_message *messages, int count, bool sending, cv_error *err)
{
    for (int i = 0; i < count; i++)
        for (size_t done = 0; done < messages[i].bytes; done += LARGEST_MESSAGE) {
            if (!make_room(m, err))
                return false;
            char *data = (char *)messages[i].data + done;
            int bytes = (int)cv_min(LARGEST_MESSAGE, messages[i].bytes - done), peer = messages[i].peer;
            MPI_Request *request = &m->requests[m->count];
            m->peers[m->count++] = peer;
            int code = sending ? MPI_Isend(data, bytes, MPI_BYTE, peer, DATA_TAG, MPI_COMM_WORLD, request)
                               : MPI_Irecv(data, bytes, MPI_BYTE, peer, DATA_TAG, MPI_COMM_WORLD, request);
            if (!check(code, sending ? "send" : "receive", err))
                return false;
        }
    return true;
}

static bool is_alerted(cv_error *err)
{
    int found = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, ALERT_TAG, MPI_COMM_WORLD, &found, &status);
    if (!found)
        return false;
    MPI_Recv(err, sizeof *err, MPI_BYTE, status.MPI_SOURCE, ALERT_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    cv_error_prefix(err, "on rank %d", status.MPI_SOURCE);
    return true;
}

/* Names every peer that is awaited, since some may only be waiting for the one at fault. */
static bool time_out(mpi *m, cv_error *err)
{
    enum { MOST_NAMED = 16 };
    int named = 0;
    cv_fail(err, "rank");
    for (int peer = 0; peer < m->base.ranks && named < MOST_NAMED; peer++) {
        int done = 1;
        for (int i = 0; done && i < m->count; i++)
            if (m->peers[i] == peer)
                MPI_Test(&m->requests[i], &done, MPI_STATUS_IGNORE);
        if (!done)
            cv_error_append(err, "%s %d", named++ ? " and rank" : "", peer);
    }
    cv_error_append(err,
                    " did not answer rank %d for %g seconds (trainer.timeout): a rank is frozen, or a link is down",
                    m->base.rank, m->base.timeout);
    return false;
}

static bool exchange(cv_transport *self, cv_message *sends, int send_count, cv_message *receives, int receive_count,
                     cv_error *err)
{
    mpi *m = (mpi *)self;
    m->count = 0;
    if (!post(m, receives, receive_count, false, err) || !post(m, sends, send_count, true, err))
        return false;
    cv_patience patience = {0};
    do {
        int done = 0;
        if (!check(MPI_Testall(m->count, m->requests, &done, MPI_STATUSES_IGNORE), "exchange", err))
            return false;
        if (done)
            return true;
        if (is_alerted(err))
            return false;
    } while (cv_patience_wait(&patience, self->timeout));
    return time_out(m, err);
}

/* MPI sends only while it is being called, so this polls for a moment. */
static bool alert(cv_transport *self, const cv_error *err)
{
    mpi *m = (mpi *)self;
    m->alert = *err;
    m->count = 0;
    int done = 0;
    if (!make_room(m, &(cv_error){0}) ||
        MPI_Issend(&m->alert, sizeof m->alert, MPI_BYTE, 0, ALERT_TAG, MPI_COMM_WORLD, m->requests) != MPI_SUCCESS)
        return false;
    for (cv_patience patience = {0}; !done && cv_patience_wait(&patience, 2);)
        MPI_Test(m->requests, &done, MPI_STATUS_IGNORE);
    return done;
}

static void close_mpi(cv_transport *self, int status)
{
    mpi *m = (mpi *)self;
    alarm(30); /* both of these wait for others, with no deadline of their own */
    if (status)
        MPI_Abort(MPI_COMM_WORLD, status);
    MPI_Finalize();
    alarm(0);
    free(m->requests);
    free(m->peers);
    free(m);
}

static cv_transport *open_mpi(int ranks, cv_error *err)
{
    int provided = 0, rank = 0, size = 0;
    if (!check(MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided), "start", err))
        return NULL;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size != ranks) {
        cv_refuse(err, "the launcher started %d processes, but MPI connects %d; with srun, add --mpi=pmix", ranks,
                  size);
        return NULL;
    }
    mpi *m = cv_alloc(1, sizeof *m, err);
    if (!m)
        return NULL;
    m->base = (cv_transport){rank, size, .timeout = 600, .exchange = exchange, .alert = alert, .close = close_mpi};
    return &m->base;
}

__attribute__((visibility("default"))) cv_mpi_open_function *const cv_mpi_open_v1 = open_mpi;
