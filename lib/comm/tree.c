/* The tree is over slice indices, split by cv_tree_middle. A rank
 * adds the subtrees that are all its own and sends only their roots. Every rank finishes a small bucket itself; a
 * large one is finished in parts, one for each rank, which are then handed round. The additions are the same. */
#include "comm/comm.h"

enum { SMALL_BUCKET = 16 << 10 };

typedef struct {
    int begin, end, owner;
    char *data; /* during a sum: this rank's part of it */
} subtree;

struct cv_comm {
    cv_transport *transport, *link;
    cv_backend *backend;
    int slices, first_slice, root_count;
    subtree *roots;
    cv_message *sends, *receives;
    size_t *offsets;
    int *votes;
    char *inbox;
    size_t inbox_bytes;
    cv_traffic traffic;
    cv_arena arena;
};

typedef struct {
    size_t start, bytes;
} part;

static void find_roots(cv_comm *comm, int begin, int end)
{
    int ranks = comm->transport->ranks, owner = (int)((int64_t)begin * ranks / comm->slices);
    if (end <= cv_first_slice(owner + 1, ranks, comm->slices)) {
        comm->roots[comm->root_count++] = (subtree){begin, end, owner, NULL};
        return;
    }
    find_roots(comm, begin, cv_tree_middle(begin, end));
    find_roots(comm, cv_tree_middle(begin, end), end);
}

cv_comm *cv_comm_create(cv_transport *transport, cv_transport *link, cv_backend *backend, int slices, cv_error *err)
{
    cv_comm *comm = cv_alloc(1, sizeof *comm, err);
    if (!comm)
        return NULL;
    size_t ranks = transport->ranks;
    *comm = (cv_comm){.transport = transport, .link = link, .backend = backend, .slices = slices};
    comm->first_slice = cv_first_slice(transport->rank, transport->ranks, slices);
    comm->roots = cv_arena_alloc(&comm->arena, slices, sizeof(subtree), err);
    comm->sends = cv_arena_alloc(&comm->arena, ranks * cv_ceil_div(slices, ranks), sizeof(cv_message), err);
    comm->receives = cv_arena_alloc(&comm->arena, cv_max(slices, ranks), sizeof(cv_message), err);
    comm->offsets = cv_arena_alloc(&comm->arena, ranks + 1, sizeof(size_t), err);
    comm->votes = cv_arena_alloc(&comm->arena, ranks, sizeof(int), err);
    if (!comm->roots || !comm->sends || !comm->receives || !comm->offsets || !comm->votes) {
        cv_comm_free(comm);
        return NULL;
    }
    find_roots(comm, 0, slices);
    return comm;
}

void cv_comm_free(cv_comm *comm)
{
    if (!comm)
        return;
    comm->backend->ops->release(comm->backend, comm->inbox, comm->inbox_bytes);
    cv_arena_free(&comm->arena);
    free(comm);
}

int cv_comm_ranks(const cv_comm *comm)
{
    return comm->transport->ranks;
}

int cv_comm_own_subtrees(const cv_comm *comm)
{
    int count = 0;
    for (int i = 0; i < comm->root_count; i++)
        count += comm->roots[i].owner == comm->transport->rank;
    return count;
}

cv_traffic cv_comm_traffic(const cv_comm *comm)
{
    return comm->traffic;
}

static part part_of(const cv_comm *comm, size_t bytes, int rank)
{
    if (bytes <= SMALL_BUCKET)
        return (part){0, bytes};
    size_t each = cv_round_up(cv_ceil_div(bytes, comm->transport->ranks), CV_ALIGNMENT);
    size_t start = cv_min(rank * each, bytes);
    return (part){start, cv_min(each, bytes - start)};
}

bool cv_comm_reserve(cv_comm *comm, size_t bytes, cv_error *err)
{
    size_t needed = comm->transport->ranks == 1 ? 0 : comm->root_count * part_of(comm, bytes, 0).bytes;
    if (needed <= comm->inbox_bytes)
        return true;
    char *larger = comm->backend->ops->alloc(comm->backend, needed, err);
    if (!larger)
        return false;
    comm->backend->ops->release(comm->backend, comm->inbox, comm->inbox_bytes);
    comm->inbox = larger;
    comm->inbox_bytes = needed;
    return true;
}

/* `to` and `from` point at the start of the part. */
static void add(const cv_comm *comm, const cv_bucket *bucket, part p, char *to, const char *from)
{
    cv_backend *backend = comm->backend;
    size_t doubles = bucket->double_bytes > p.start ? cv_min(bucket->double_bytes - p.start, p.bytes) : 0;
    if (doubles)
        backend->ops->add(backend, to, from, doubles, CV_F64);
    if (p.bytes > doubles)
        backend->ops->add(backend, to + doubles, from + doubles, p.bytes - doubles, CV_F32);
}

/* Both of these leave a subtree's sum in the place of its first leaf, and return that place. */
static char *sum_own(const cv_comm *comm, const cv_bucket *bucket, int begin, int end)
{
    if (end - begin == 1 || bucket->has_subtrees)
        return bucket->partials + (begin - comm->first_slice) * bucket->slice_stride;
    char *left = sum_own(comm, bucket, begin, cv_tree_middle(begin, end));
    add(comm, bucket, (part){0, bucket->bytes}, left, sum_own(comm, bucket, cv_tree_middle(begin, end), end));
    return left;
}

static char *sum_roots(const cv_comm *comm, const cv_bucket *bucket, part p, int begin, int end, int *next)
{
    if (comm->roots[*next].end == end)
        return comm->roots[(*next)++].data;
    char *left = sum_roots(comm, bucket, p, begin, cv_tree_middle(begin, end), next);
    add(comm, bucket, p, left, sum_roots(comm, bucket, p, cv_tree_middle(begin, end), end, next));
    return left;
}

/* Without `offsets`, each rank gives `each` bytes. */
static bool gather(cv_transport *transport, char *data, const size_t *offsets, size_t each, cv_message *sends,
                   cv_message *receives, cv_error *err)
{
    int count = 0;
    cv_message own = {0};
    for (int rank = 0; rank < transport->ranks; rank++) {
        cv_message piece = {rank, data + (offsets ? offsets[rank] : rank * each),
                            offsets ? offsets[rank + 1] - offsets[rank] : each};
        *(rank == transport->rank ? &own : &receives[count++]) = piece;
    }
    for (int i = 0; i < count; i++)
        sends[i] = (cv_message){receives[i].peer, own.data, own.bytes};
    return transport->exchange(transport, sends, count, receives, count, err);
}

static bool sum_bucket(cv_comm *comm, const cv_bucket *bucket, cv_error *err)
{
    cv_transport *transport = comm->link;
    part mine = part_of(comm, bucket->bytes, transport->rank);
    int sends = 0, receives = 0, next = 0;
    for (subtree *root = comm->roots; root < comm->roots + comm->root_count; root++) {
        if (root->owner != transport->rank) {
            root->data = comm->inbox + receives * mine.bytes;
            comm->receives[receives++] = (cv_message){root->owner, root->data, mine.bytes};
            continue;
        }
        char *sum = sum_own(comm, bucket, root->begin, root->end);
        root->data = sum + mine.start;
        for (int peer = 0; peer < transport->ranks; peer++) {
            part theirs = part_of(comm, bucket->bytes, peer);
            if (peer != transport->rank)
                comm->sends[sends++] = (cv_message){peer, sum + theirs.start, theirs.bytes};
        }
    }
    comm->traffic.exchanges += transport->ranks > 1;
    for (int i = 0; i < sends; i++)
        comm->traffic.sent_bytes += (int64_t)comm->sends[i].bytes;
    if (!transport->exchange(transport, comm->sends, sends, comm->receives, receives, err))
        return false;
    const char *sum = sum_roots(comm, bucket, mine, 0, comm->slices, &next);
    if (sum != bucket->total)
        comm->backend->ops->copy(comm->backend, bucket->total + mine.start, sum, mine.bytes);
    if (bucket->bytes <= SMALL_BUCKET)
        return true;
    comm->traffic.exchanges += transport->ranks > 1;
    comm->traffic.sent_bytes += (int64_t)mine.bytes * (transport->ranks - 1);
    for (int rank = 0; rank <= transport->ranks; rank++)
        comm->offsets[rank] = part_of(comm, bucket->bytes, rank).start;
    return gather(transport, bucket->total, comm->offsets, 0, comm->sends, comm->receives, err);
}

void cv_comm_join(cv_comm *comm)
{
    if (comm->backend->ops->switch_queue)
        comm->backend->ops->switch_queue(comm->backend, CV_JOIN);
}

/* Sums share the inbox and the link, so one on the main queue first waits for those on the side. */
bool cv_comm_sum(cv_comm *comm, const cv_bucket *bucket, cv_error *err)
{
    cv_backend *backend = comm->backend;
    if (!bucket->can_wait || comm->link->stops_the_device) {
        cv_comm_join(comm);
        return sum_bucket(comm, bucket, err);
    }
    backend->ops->switch_queue(backend, CV_BRANCH);
    bool ok = sum_bucket(comm, bucket, err);
    backend->ops->switch_queue(backend, CV_RETURN);
    return ok;
}

bool cv_comm_gather(cv_comm *comm, void *data, const size_t *offsets, cv_error *err)
{
    return gather(comm->transport, data, offsets, 0, comm->sends, comm->receives, err);
}

bool cv_transport_gather(cv_transport *transport, void *data, size_t bytes, cv_error *err)
{
    cv_message *messages = cv_alloc(transport->ranks, 2 * sizeof *messages, err);
    bool ok = messages && gather(transport, data, NULL, bytes, messages, messages + transport->ranks, err);
    free(messages);
    return ok;
}

static bool broadcast(cv_transport *transport, void *data, size_t bytes, cv_error *err)
{
    if (transport->rank > 0)
        return transport->exchange(transport, NULL, 0, &(cv_message){0, data, bytes}, 1, err);
    cv_message *sends = cv_alloc(transport->ranks, sizeof *sends, err);
    for (int peer = 1; sends && peer < transport->ranks; peer++)
        sends[peer - 1] = (cv_message){peer, data, bytes};
    bool ok = sends && transport->exchange(transport, sends, transport->ranks - 1, NULL, 0, err);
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
    return *data && broadcast(transport, *data, *size, err);
}

bool cv_comm_max(cv_comm *comm, int *value, cv_error *err)
{
    comm->votes[comm->transport->rank] = *value;
    if (!gather(comm->transport, (char *)comm->votes, NULL, sizeof(int), comm->sends, comm->receives, err))
        return false;
    for (int rank = 0; rank < comm->transport->ranks; rank++)
        *value = (int)cv_max(*value, comm->votes[rank]);
    return true;
}
