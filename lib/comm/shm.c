/* Bytes between the processes of one host: a ring for each ordered pair of ranks, and a bell for each rank. */
#include "comm/comm.h"

enum { LINE = 64, ALL_RINGS = 64 << 20, LARGEST_RING = 256 << 10, SMALLEST_RING = 4 << 10 };

typedef struct {
    _Alignas(LINE) atomic_size_t written;
    _Alignas(LINE) atomic_size_t read;
    _Alignas(LINE) char data[];
} ring;

typedef struct {
    cv_transport base;
    cv_shm_settings settings;
    size_t capacity;
    bool stalled[]; /* for each peer: an earlier message of this pass is unfinished */
} shm;

static size_t ring_capacity(int ranks)
{
    size_t capacity = LARGEST_RING;
    while (capacity > SMALLEST_RING && capacity * ranks * ranks > ALL_RINGS)
        capacity /= 2;
    return capacity;
}

size_t cv_shm_bytes(int ranks)
{
    return (size_t)ranks * (LINE + ranks * (sizeof(ring) + ring_capacity(ranks)));
}

static cv_eventcount *bell_of(const shm *s, int rank)
{
    return (cv_eventcount *)((char *)s->settings.region + (size_t)rank * LINE);
}

static ring *ring_between(const shm *s, int from, int to)
{
    size_t ranks = s->base.ranks;
    return (ring *)((char *)s->settings.region + ranks * LINE + (from * ranks + to) * (sizeof(ring) + s->capacity));
}

/* Moves what it can of one message without waiting. */
static void move(const shm *s, cv_message *message, bool sending)
{
    ring *r = sending ? ring_between(s, s->base.rank, message->peer) : ring_between(s, message->peer, s->base.rank);
    while (message->bytes) {
        size_t written = atomic_load(&r->written), read = atomic_load(&r->read);
        size_t at = (sending ? written : read) % s->capacity;
        size_t ready = sending ? s->capacity - (written - read) : written - read;
        size_t bytes = cv_min(cv_min(ready, message->bytes), s->capacity - at);
        if (!bytes)
            return;
        memcpy(sending ? r->data + at : message->data, sending ? message->data : r->data + at, bytes);
        atomic_fetch_add(sending ? &r->written : &r->read, bytes);
        cv_eventcount_notify(bell_of(s, message->peer));
        message->data = (char *)message->data + bytes;
        message->bytes -= bytes;
    }
}

/* A peer that is holding things up, or -1 when all is done. */
static int move_all(shm *s, cv_message *messages, int count, bool sending)
{
    int awaited = -1;
    memset(s->stalled, 0, s->base.ranks);
    for (int i = 0; i < count; i++) {
        cv_message *message = &messages[i];
        if (!s->stalled[message->peer])
            move(s, message, sending);
        if (!message->bytes)
            continue;
        s->stalled[message->peer] = true;
        awaited = message->peer;
    }
    return awaited;
}

/* Silence is counted in naps and not by the clock, so a job that is suspended whole wakes up unharmed. */
static bool exchange(cv_transport *self, cv_message *sends, int send_count, cv_message *receives, int receive_count,
                     cv_error *err)
{
    const double nap = 0.1;
    shm *s = (shm *)self;
    cv_eventcount *bell = bell_of(s, self->rank);
    for (int64_t naps = 0;;) {
        unsigned seen = atomic_load(&bell->rings);
        atomic_fetch_add(s->settings.heartbeat, 1);
        int reader = move_all(s, sends, send_count, true), writer = move_all(s, receives, receive_count, false);
        if (reader < 0 && writer < 0)
            return true;
        if ((double)naps * nap > self->timeout)
            return cv_fail(err, "rank %d did not answer for %g seconds (trainer.timeout)",
                           writer >= 0 ? writer : reader, self->timeout);
        naps = cv_eventcount_wait(bell, seen, naps ? 0 : s->settings.spin, nap) ? 0 : naps + 1;
    }
}

static void close_shm(cv_transport *self, int status)
{
    free(self);
}

cv_transport *cv_shm_open(const cv_shm_settings *settings, cv_error *err)
{
    shm *s = cv_alloc(1, sizeof *s + settings->ranks, err);
    if (!s)
        return NULL;
    s->base = (cv_transport){settings->rank, settings->ranks, .timeout = 600, .exchange = exchange, .close = close_shm};
    s->settings = *settings;
    s->capacity = ring_capacity(settings->ranks);
    return &s->base;
}
