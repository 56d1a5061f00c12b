/* Bytes between the processes of one host. The region holds
 *
 *   an event count for each rank, on a cache line of its own;
 *   a ring buffer for each ordered pair of ranks, in the order (from, to).
 *
 * A ring has one writer and one reader, so it needs no lock. Whoever moves bytes through it notifies the other end. */
#include "comm/shm.h"

#include "base/common.h"
#include "base/memory.h"
#include "base/os/eventcount.h"

#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64 };

/* In bytes. Rings shrink as the ranks grow in number, to hold their total down. */
enum { LARGEST_RING = 256 << 10, SMALLEST_RING = 4 << 10, ALL_RINGS = 64 << 20 };

static const double NAP_SECONDS = 0.1;

enum { NO_PEER = -1 };

/* The counts only grow. Byte n of the stream is at data[n % capacity]. */
typedef struct {
    _Alignas(CACHE_LINE) atomic_size_t written;
    _Alignas(CACHE_LINE) atomic_size_t read;
    _Alignas(CACHE_LINE) char data[];
} ring_buffer;

typedef struct {
    cv_transport base;
    cv_shm_settings settings;
    size_t capacity;   /* of each ring */
    bool is_stalled[]; /* for each peer: an earlier message in the list is unfinished, so later ones must wait */
} shm_transport;

static size_t ring_capacity(int ranks)
{
    size_t capacity = LARGEST_RING;
    while (capacity > SMALLEST_RING && capacity * ranks * ranks > ALL_RINGS)
        capacity /= 2;
    return capacity;
}

size_t cv_shm_bytes(int ranks)
{
    size_t ring_bytes = sizeof(ring_buffer) + ring_capacity(ranks);
    return (size_t)ranks * CACHE_LINE + (size_t)ranks * ranks * ring_bytes;
}

static cv_eventcount *event_of(const shm_transport *shm, int rank)
{
    char *region = shm->settings.region;
    return (cv_eventcount *)(region + (size_t)rank * CACHE_LINE);
}

static ring_buffer *ring_between(const shm_transport *shm, int from, int to)
{
    size_t ranks = shm->base.ranks;
    size_t ring_bytes = sizeof(ring_buffer) + shm->capacity;
    char *rings = (char *)shm->settings.region + ranks * CACHE_LINE;
    return (ring_buffer *)(rings + (from * ranks + to) * ring_bytes);
}

/* Each of these two moves as much of a message as it can with one copy, and returns how many bytes that was. */
typedef size_t move_function(const shm_transport *shm, const cv_message *message);

static size_t send_some(const shm_transport *shm, const cv_message *message)
{
    ring_buffer *ring = ring_between(shm, shm->base.rank, message->peer);
    size_t written = atomic_load(&ring->written);
    size_t room = shm->capacity - (written - atomic_load(&ring->read));
    size_t at = written % shm->capacity;
    size_t bytes = cv_min(cv_min(room, message->bytes), shm->capacity - at);
    if (bytes == 0)
        return 0;

    memcpy(ring->data + at, message->data, bytes);
    atomic_fetch_add(&ring->written, bytes);
    return bytes;
}

static size_t receive_some(const shm_transport *shm, const cv_message *message)
{
    ring_buffer *ring = ring_between(shm, message->peer, shm->base.rank);
    size_t read = atomic_load(&ring->read);
    size_t ready = atomic_load(&ring->written) - read;
    size_t at = read % shm->capacity;
    size_t bytes = cv_min(cv_min(ready, message->bytes), shm->capacity - at);
    if (bytes == 0)
        return 0;

    memcpy(message->data, ring->data + at, bytes);
    atomic_fetch_add(&ring->read, bytes);
    return bytes;
}

/* Moves what it can without waiting, and leaves the rest in `message`. */
static void advance(const shm_transport *shm, cv_message *message, move_function *move)
{
    while (message->bytes > 0) {
        size_t moved = move(shm, message);
        if (moved == 0)
            return;

        cv_eventcount_notify(event_of(shm, message->peer));
        message->data = (char *)message->data + moved;
        message->bytes -= moved;
    }
}

/* Returns a peer that is holding things up, or NO_PEER when all is done. */
static int advance_all(shm_transport *shm, cv_message *messages, int count, move_function *move)
{
    memset(shm->is_stalled, 0, shm->base.ranks);

    int awaited = NO_PEER;
    for (int i = 0; i < count; i++) {
        cv_message *message = &messages[i];
        if (!shm->is_stalled[message->peer])
            advance(shm, message, move);

        if (message->bytes > 0) {
            shm->is_stalled[message->peer] = true;
            awaited = message->peer;
        }
    }
    return awaited;
}

static bool exchange(cv_transport *self, cv_message *sends, int send_count, cv_message *receives, int receive_count,
                     cv_error *err)
{
    shm_transport *shm = (shm_transport *)self;
    cv_eventcount *event = event_of(shm, self->rank);

    /* Silence is counted in naps and not by the clock, so a job that is suspended whole wakes up unharmed. */
    int64_t silent_naps = 0;
    for (;;) {
        unsigned seen = atomic_load(&event->rings);
        atomic_fetch_add(shm->settings.heartbeat, 1);

        int slow_reader = advance_all(shm, sends, send_count, send_some);
        int slow_writer = advance_all(shm, receives, receive_count, receive_some);
        int awaited = slow_writer != NO_PEER ? slow_writer : slow_reader;
        if (awaited == NO_PEER)
            return true;
        if ((double)silent_naps * NAP_SECONDS > self->timeout)
            return cv_fail(err, "rank %d did not answer for %g seconds (trainer.timeout)", awaited, self->timeout);

        double spin_seconds = silent_naps == 0 ? shm->settings.spin : 0;
        if (cv_eventcount_wait(event, seen, spin_seconds, NAP_SECONDS))
            silent_naps = 0;
        else
            silent_naps++;
    }
}

static void close_shm(cv_transport *self, int status)
{
    free(self);
}

cv_transport *cv_shm_open(const cv_shm_settings *settings, cv_error *err)
{
    shm_transport *shm = cv_alloc(1, sizeof *shm + settings->ranks * sizeof(bool), err);
    if (!shm)
        return NULL;

    shm->base = (cv_transport){
        .rank = settings->rank,
        .ranks = settings->ranks,
        .timeout = CV_DEFAULT_TIMEOUT,
        .exchange = exchange,
        .close = close_shm,
    };
    shm->settings = *settings;
    shm->capacity = ring_capacity(settings->ranks);
    return &shm->base;
}
