/* Gathering and broadcasting over any transport, and the transport of a lone rank. */
#include "comm/transport.h"

#include "base/memory.h"

#include <assert.h>
#include <stdlib.h>

static bool exchange_alone(cv_transport *self, cv_message *sends, int send_count, cv_message *receives,
                           int receive_count, cv_error *err)
{
    assert(send_count == 0 && receive_count == 0);
    return true;
}

static void close_alone(cv_transport *self, int status)
{
    free(self);
}

cv_transport *cv_transport_create_alone(cv_error *err)
{
    cv_transport *transport = cv_alloc(1, sizeof *transport, err);
    if (!transport)
        return NULL;

    *transport = (cv_transport){
        .rank = 0,
        .ranks = 1,
        .timeout = CV_DEFAULT_TIMEOUT,
        .exchange = exchange_alone,
        .close = close_alone,
    };
    return transport;
}

bool cv_transport_heartbeat(cv_transport *transport, cv_error *err)
{
    return transport->exchange(transport, NULL, 0, NULL, 0, err);
}

static cv_message piece_of(int owner, char *data, const size_t *offsets, int peer)
{
    return (cv_message){.peer = peer, .data = data + offsets[owner], .bytes = offsets[owner + 1] - offsets[owner]};
}

bool cv_transport_gather_pieces(cv_transport *transport, void *data, const size_t *offsets, cv_message *scratch,
                                cv_error *err)
{
    cv_message *sends = scratch;
    cv_message *receives = scratch + transport->ranks;

    int count = 0;
    for (int peer = 0; peer < transport->ranks; peer++) {
        if (peer == transport->rank)
            continue;
        sends[count] = piece_of(transport->rank, data, offsets, peer);
        receives[count] = piece_of(peer, data, offsets, peer);
        count++;
    }
    return transport->exchange(transport, sends, count, receives, count, err);
}

bool cv_transport_gather(cv_transport *transport, void *data, size_t bytes, cv_error *err)
{
    bool ok = false;
    size_t ranks = transport->ranks;
    size_t *offsets = cv_alloc(ranks + 1, sizeof *offsets, err);
    cv_message *scratch = cv_alloc(2 * ranks, sizeof *scratch, err);
    if (!offsets || !scratch)
        goto done;

    for (size_t rank = 0; rank <= ranks; rank++)
        offsets[rank] = rank * bytes;
    ok = cv_transport_gather_pieces(transport, data, offsets, scratch, err);

done:
    free(offsets);
    free(scratch);
    return ok;
}

/* From rank 0 to all the others. */
static bool broadcast(cv_transport *transport, void *data, size_t bytes, cv_error *err)
{
    if (transport->rank > 0) {
        cv_message receive = {.peer = 0, .data = data, .bytes = bytes};
        return transport->exchange(transport, NULL, 0, &receive, 1, err);
    }

    int peers = transport->ranks - 1;
    cv_message *sends = cv_alloc(peers, sizeof *sends, err);
    if (!sends)
        return false;
    for (int i = 0; i < peers; i++)
        sends[i] = (cv_message){.peer = i + 1, .data = data, .bytes = bytes};

    bool ok = transport->exchange(transport, sends, peers, NULL, 0, err);
    free(sends);
    return ok;
}

bool cv_transport_share(cv_transport *transport, char **data, size_t *size, cv_error *err)
{
    if (!broadcast(transport, size, sizeof *size, err))
        return false;
    if (*size == 0)
        return true;

    if (transport->rank > 0)
        *data = cv_alloc(*size, 1, err);
    if (!*data)
        return false;
    return broadcast(transport, *data, *size, err);
}
