/* Downloads what is to be sent, exchanges it over the host's transport, and uploads what came. */
#include "comm/staged.h"

#include "base/memory.h"

#include <stdlib.h>

typedef struct {
    cv_transport base;
    cv_backend *backend;
    cv_transport *host;

    /* During an exchange: the host's sends, the host's receives, the bytes to send, and the bytes received. */
    char *buffer;
    size_t capacity;
} staged_transport;

static size_t total_bytes(const cv_message *messages, int count)
{
    size_t bytes = 0;
    for (int i = 0; i < count; i++)
        bytes += messages[i].bytes;
    return bytes;
}

static bool reserve(staged_transport *staged, size_t bytes, cv_error *err)
{
    if (staged->buffer && bytes <= staged->capacity)
        return true;

    free(staged->buffer);
    staged->buffer = cv_alloc(bytes, 1, err);
    staged->capacity = bytes;
    return staged->buffer != NULL;
}

/* Fills `copies` with the same messages, their bytes lying one after another from `place`. */
static void stage(const cv_message *messages, int count, char *place, cv_message *copies)
{
    for (int i = 0; i < count; i++) {
        copies[i] = messages[i];
        copies[i].data = place;
        place += messages[i].bytes;
    }
}

static bool exchange(cv_transport *self, cv_message *sends, int send_count, cv_message *receives, int receive_count,
                     cv_error *err)
{
    staged_transport *staged = (staged_transport *)self;
    cv_backend *backend = staged->backend;

    size_t list_bytes = (send_count + receive_count) * sizeof(cv_message);
    size_t send_bytes = total_bytes(sends, send_count);
    size_t receive_bytes = total_bytes(receives, receive_count);
    if (!reserve(staged, list_bytes + send_bytes + receive_bytes, err))
        return false;

    cv_message *host_sends = (cv_message *)staged->buffer;
    cv_message *host_receives = host_sends + send_count;
    char *outgoing = staged->buffer + list_bytes;
    char *incoming = outgoing + send_bytes;
    stage(sends, send_count, outgoing, host_sends);
    stage(receives, receive_count, incoming, host_receives);

    for (int i = 0; i < send_count; i++)
        backend->ops->download(backend, host_sends[i].data, sends[i].data, sends[i].bytes);
    if (!backend->ops->status(backend, err))
        return false;

    if (!staged->host->exchange(staged->host, host_sends, send_count, host_receives, receive_count, err))
        return false;

    /* The exchange has used up `host_receives`. */
    for (int i = 0; i < receive_count; i++) {
        backend->ops->upload(backend, receives[i].data, incoming, receives[i].bytes);
        incoming += receives[i].bytes;
    }
    return true;
}

static void close_staged(cv_transport *self, int status)
{
    staged_transport *staged = (staged_transport *)self;
    free(staged->buffer);
    free(staged);
}

cv_transport *cv_staged_open(cv_backend *backend, cv_transport *host, cv_error *err)
{
    staged_transport *staged = cv_alloc(1, sizeof *staged, err);
    if (!staged)
        return NULL;

    staged->base = (cv_transport){
        .rank = host->rank,
        .ranks = host->ranks,
        .timeout = host->timeout,
        .exchange = exchange,
        .close = close_staged,
        .stops_the_device = true,
    };
    staged->backend = backend;
    staged->host = host;
    return &staged->base;
}
