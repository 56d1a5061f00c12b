/* Device bytes by way of host memory, for ranks that share a GPU, which NCCL normally refuses. */
#include "comm/comm.h"

typedef struct {
    cv_transport base;
    cv_backend *backend;
    cv_transport *host;
    char *buffer; /* the messages' descriptions, and then their bytes */
    size_t capacity;
} staged;

static bool exchange(cv_transport *self, cv_message *sends, int send_count, cv_message *receives, int receive_count,
                     cv_error *err)
{
    staged *s = (staged *)self;
    cv_backend *backend = s->backend;
    int count = send_count + receive_count;
    size_t bytes = count * sizeof(cv_message);
    for (int i = 0; i < count; i++)
        bytes += (i < send_count ? sends[i] : receives[i - send_count]).bytes;
    if (bytes > s->capacity || !s->buffer) {
        free(s->buffer);
        s->buffer = cv_alloc(bytes, 1, err);
        s->capacity = bytes;
        if (!s->buffer)
            return false;
    }
    cv_message *copies = (cv_message *)s->buffer;
    char *next = (char *)(copies + count);
    for (int i = 0; i < count; next += copies[i++].bytes) {
        copies[i] = i < send_count ? sends[i] : receives[i - send_count];
        if (i < send_count)
            backend->ops->download(backend, next, sends[i].data, sends[i].bytes);
        copies[i].data = next;
    }
    if (!backend->ops->status(backend, err) ||
        !s->host->exchange(s->host, copies, send_count, copies + send_count, receive_count, err))
        return false;
    for (int i = receive_count - 1; i >= 0; i--) {
        next -= receives[i].bytes;
        backend->ops->upload(backend, receives[i].data, next, receives[i].bytes);
    }
    return true;
}

static void close_staged(cv_transport *self, int status)
{
    free(((staged *)self)->buffer);
    free(self);
}

cv_transport *cv_staged_open(cv_backend *backend, cv_transport *host, cv_error *err)
{
    staged *s = cv_alloc(1, sizeof *s, err);
    if (!s)
        return NULL;
    *s = (staged){{host->rank, host->ranks, host->timeout, exchange, .close = close_staged, .stops_the_device = true},
                  backend,
                  host};
    return &s->base;
}
