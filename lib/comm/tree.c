/* The fixed tree. Floating-point addition is not associative, so the order of a sum must not follow the number of
 * ranks. The tree's leaves are the slices, and its shape depends only on how many there are: a run of slices splits at
 * cv_tree_middle. Ranks only decide who does which addition. Here are six slices on two ranks:
 *
 *                          +
 *                 .--------'--------.
 *                 +                 |
 *           .-----'-----.           |
 *          [+]          +          [+]
 *         .-'-.      .--'--.      .-'-.
 *         0   1     [2]   [3]     4   5
 *        `--- rank 0 ---'`--- rank 1 ---'
 *
 * The brackets are on the roots: the largest subtrees whose slices all belong to one rank. A rank adds up its own
 * subtrees and sends only their sums, so rank 0 sends s0 + s1 and s2, and rank 1 sends s3 and s4 + s5. With all four in
 * hand, the three additions above them give ((s0 + s1) + (s2 + s3)) + (s4 + s5), as one rank alone would.
 *
 * Every rank finishes the whole of a small bucket, which takes one exchange. A large bucket is cut into a part for each
 * rank: a rank receives and finishes only its part, and a second exchange hands the parts round. Each element meets the
 * same additions either way. */
#include "comm/tree.h"

#include "base/memory.h"

#include <assert.h>
#include <stdlib.h>

enum { SMALL_BUCKET_BYTES = 16 << 10 };

/* The slices from `begin` up to `end`. */
typedef struct {
    int begin, end;
    int owner;
    char *sum; /* while a bucket is summed: this rank's part of the subtree's sum */
} subtree;

struct cv_comm {
    cv_transport *transport;
    cv_transport *link;
    cv_backend *backend;
    int slices;
    int first_slice;

    subtree *roots; /* of all ranks, from left to right */
    int root_count;

    /* Device memory for the roots that other ranks send. */
    char *inbox;
    size_t inbox_bytes;

    /* Scratch space, so that no sum allocates. */
    subtree *leaves;
    cv_message *sends;
    cv_message *receives;
    cv_message *gather_messages;
    size_t *offsets;
    int *votes;

    cv_traffic traffic;
    cv_arena arena;
};

/* A run of a bucket's bytes. */
typedef struct {
    size_t start;
    size_t bytes;
} bucket_part;

static void find_roots(cv_comm *comm, int begin, int end)
{
    int ranks = comm->transport->ranks;
    int owner = (int)((int64_t)begin * ranks / comm->slices); /* the inverse of cv_first_slice */
    bool has_one_owner = end <= cv_first_slice(owner + 1, ranks, comm->slices);
    if (has_one_owner) {
        comm->roots[comm->root_count++] = (subtree){.begin = begin, .end = end, .owner = owner};
        return;
    }

    int middle = cv_tree_middle(begin, end);
    find_roots(comm, begin, middle);
    find_roots(comm, middle, end);
}

cv_comm *cv_comm_create(cv_transport *transport, cv_transport *link, cv_backend *backend, int slices, cv_error *err)
{
    assert(slices > 0);
    cv_comm *comm = cv_alloc(1, sizeof *comm, err);
    if (!comm)
        return NULL;

    *comm = (cv_comm){
        .transport = transport,
        .link = link,
        .backend = backend,
        .slices = slices,
        .first_slice = cv_first_slice(transport->rank, transport->ranks, slices),
    };

    /* At worst each slice is a root, which its owner sends to every rank. */
    size_t ranks = transport->ranks;
    size_t most_own_roots = cv_ceil_div(slices, transport->ranks);
    comm->roots = cv_arena_alloc(&comm->arena, slices, sizeof(subtree), err);
    comm->leaves = cv_arena_alloc(&comm->arena, most_own_roots, sizeof(subtree), err);
    comm->sends = cv_arena_alloc(&comm->arena, ranks * most_own_roots, sizeof(cv_message), err);
    comm->receives = cv_arena_alloc(&comm->arena, slices, sizeof(cv_message), err);
    comm->gather_messages = cv_arena_alloc(&comm->arena, 2 * ranks, sizeof(cv_message), err);
    comm->offsets = cv_arena_alloc(&comm->arena, ranks + 1, sizeof(size_t), err);
    comm->votes = cv_arena_alloc(&comm->arena, ranks, sizeof(int), err);
    bool has_tree = comm->roots && comm->leaves;
    if (!has_tree || !comm->sends || !comm->receives || !comm->gather_messages || !comm->offsets || !comm->votes) {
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
    for (int i = 0; i < comm->root_count; i++) {
        if (comm->roots[i].owner == comm->transport->rank)
            count++;
    }
    return count;
}

cv_traffic cv_comm_traffic(const cv_comm *comm)
{
    return comm->traffic;
}

/* A GPU's links are so fast that a second exchange costs more than sending all of a bucket that is not full. */
static bool is_small(const cv_comm *comm, size_t bytes)
{
    return bytes <= SMALL_BUCKET_BYTES || bytes < comm->backend->ops->bucket_bytes;
}

/* The part that `rank` finishes of a bucket of this size. Rank 0's is the largest, and the last ranks' may be empty. */
static bucket_part part_of(const cv_comm *comm, size_t bytes, int rank)
{
    if (is_small(comm, bytes))
        return (bucket_part){.start = 0, .bytes = bytes};

    size_t each = cv_round_up(cv_ceil_div(bytes, comm->transport->ranks), CV_ALIGNMENT);
    size_t start = cv_min(rank * each, bytes);
    return (bucket_part){.start = start, .bytes = cv_min(each, bytes - start)};
}

bool cv_comm_reserve(cv_comm *comm, size_t bytes, cv_error *err)
{
    if (comm->transport->ranks == 1)
        return true;

    size_t needed = comm->root_count * part_of(comm, bytes, 0).bytes;
    if (needed <= comm->inbox_bytes)
        return true;

    cv_backend *backend = comm->backend;
    char *larger = backend->ops->alloc(backend, needed, err);
    if (!larger)
        return false;
    backend->ops->release(backend, comm->inbox, comm->inbox_bytes);
    comm->inbox = larger;
    comm->inbox_bytes = needed;
    return true;
}

/* In what follows, `leaves` are neighbours that make up one subtree. So many of them are in its left half. */
static int count_left_leaves(const subtree *leaves, int count)
{
    const int middle = cv_tree_middle(leaves[0].begin, leaves[count - 1].end);
    int left = 1;
    while (leaves[left].begin < middle)
        left++;
    return left;
}

static void list_terms(const subtree *leaves, int count, cv_tree_sum *sum)
{
    if (count == 1) {
        sum->terms[sum->count++] = (cv_tree_term){.data = leaves->sum};
        return;
    }

    const int left = count_left_leaves(leaves, count);
    list_terms(leaves, left, sum);
    list_terms(leaves + left, count - left, sum);
    sum->terms[sum->count - 1].additions++;
}

/* Adds up one part of a bucket. The leaves' sums and the total point at the start of that part. */
static void add_leaves(const cv_comm *comm, const cv_bucket *bucket, bucket_part part, const subtree *leaves, int count,
                       char *total)
{
    bool is_there_already = count == 1 && leaves->sum == total;
    if (is_there_already || part.bytes == 0)
        return;

    cv_tree_sum sum = {.total = total, .bytes = part.bytes};
    if (bucket->double_bytes > part.start)
        sum.double_bytes = cv_min(bucket->double_bytes - part.start, part.bytes);

    if (count <= CV_MOST_TREE_TERMS) {
        list_terms(leaves, count, &sum);
    } else {
        const int left = count_left_leaves(leaves, count);
        add_leaves(comm, bucket, part, leaves, left, leaves[0].sum);
        add_leaves(comm, bucket, part, leaves + left, count - left, leaves[left].sum);
        sum.terms[sum.count++] = (cv_tree_term){.data = leaves[0].sum};
        sum.terms[sum.count++] = (cv_tree_term){.data = leaves[left].sum, .additions = 1};
    }
    comm->backend->ops->add_tree(comm->backend, &sum);
}

/* Adds up a subtree of this rank's slices, into the partials of its first slice, and returns that place. */
static char *sum_own_slices(const cv_comm *comm, const cv_bucket *bucket, const subtree *root)
{
    char *first = bucket->partials + (root->begin - comm->first_slice) * bucket->slice_stride;
    if (bucket->has_subtrees)
        return first;

    const int count = root->end - root->begin;
    for (int i = 0; i < count; i++)
        comm->leaves[i] =
            (subtree){.begin = root->begin + i, .end = root->begin + i + 1, .sum = first + i * bucket->slice_stride};

    const bucket_part whole = {.start = 0, .bytes = bucket->bytes};
    add_leaves(comm, bucket, whole, comm->leaves, count, first);
    return first;
}

static void count_exchange(cv_comm *comm, size_t sent_bytes)
{
    if (comm->link->ranks > 1)
        comm->traffic.exchanges++;
    comm->traffic.sent_bytes += (int64_t)sent_bytes;
}

/* Sums this rank's subtrees, and sends each peer its part of them. Afterwards every root has its `sum`. */
static bool exchange_roots(cv_comm *comm, const cv_bucket *bucket, bucket_part own, cv_error *err)
{
    cv_transport *link = comm->link;
    int send_count = 0;
    int receive_count = 0;
    size_t sent_bytes = 0;

    for (int i = 0; i < comm->root_count; i++) {
        subtree *root = &comm->roots[i];
        if (root->owner != link->rank) {
            root->sum = comm->inbox + receive_count * own.bytes;
            comm->receives[receive_count++] = (cv_message){.peer = root->owner, .data = root->sum, .bytes = own.bytes};
            continue;
        }

        char *sum = sum_own_slices(comm, bucket, root);
        root->sum = sum + own.start;
        for (int peer = 0; peer < link->ranks; peer++) {
            if (peer == link->rank)
                continue;
            bucket_part theirs = part_of(comm, bucket->bytes, peer);
            comm->sends[send_count++] = (cv_message){.peer = peer, .data = sum + theirs.start, .bytes = theirs.bytes};
            sent_bytes += theirs.bytes;
        }
    }

    count_exchange(comm, sent_bytes);
    return link->exchange(link, comm->sends, send_count, comm->receives, receive_count, err);
}

/* Hands round the finished parts of a large bucket's total. */
static bool gather_parts(cv_comm *comm, const cv_bucket *bucket, bucket_part own, cv_error *err)
{
    cv_transport *link = comm->link;
    for (int rank = 0; rank <= link->ranks; rank++)
        comm->offsets[rank] = part_of(comm, bucket->bytes, rank).start;

    count_exchange(comm, own.bytes * (link->ranks - 1));
    return cv_transport_gather_pieces(link, bucket->total, comm->offsets, comm->gather_messages, err);
}

static bool sum_bucket(cv_comm *comm, const cv_bucket *bucket, cv_error *err)
{
    bucket_part own = part_of(comm, bucket->bytes, comm->link->rank);
    if (!exchange_roots(comm, bucket, own, err))
        return false;

    add_leaves(comm, bucket, own, comm->roots, comm->root_count, bucket->total + own.start);

    if (is_small(comm, bucket->bytes))
        return true;
    return gather_parts(comm, bucket, own, err);
}

void cv_comm_join(cv_comm *comm)
{
    if (comm->backend->ops->switch_queue)
        comm->backend->ops->switch_queue(comm->backend, CV_JOIN);
}

bool cv_comm_sum(cv_comm *comm, const cv_bucket *bucket, cv_error *err)
{
    bool uses_side_queue = bucket->can_wait && comm->link->ranks > 1 && !comm->link->stops_the_device;
    if (!uses_side_queue) {
        /* Sums share the inbox and the link, so one on the main queue first waits for those on the side. */
        cv_comm_join(comm);
        return sum_bucket(comm, bucket, err);
    }

    cv_backend *backend = comm->backend;
    backend->ops->switch_queue(backend, CV_BRANCH);
    bool ok = sum_bucket(comm, bucket, err);
    backend->ops->switch_queue(backend, CV_RETURN);
    return ok;
}

bool cv_comm_gather(cv_comm *comm, void *data, const size_t *offsets, cv_error *err)
{
    return cv_transport_gather_pieces(comm->transport, data, offsets, comm->gather_messages, err);
}

bool cv_comm_max(cv_comm *comm, int *value, cv_error *err)
{
    int ranks = comm->transport->ranks;
    for (int rank = 0; rank <= ranks; rank++)
        comm->offsets[rank] = rank * sizeof(int);

    comm->votes[comm->transport->rank] = *value;
    if (!cv_comm_gather(comm, comm->votes, comm->offsets, err))
        return false;

    for (int rank = 0; rank < ranks; rank++)
        *value = (int)cv_max(*value, comm->votes[rank]);
    return true;
}
