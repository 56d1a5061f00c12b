/* The sum across slices, with threads standing for ranks on the shared-memory transport. */
#include "comm/comm.h"
#include "support/test.h"

#include <pthread.h>

enum { DOUBLE_BYTES = 2 * CV_ALIGNMENT, MOST_RANKS = 7 };

typedef struct {
    cv_shm_settings shm;
    cv_backend *cpu;
    int slices;
    cv_bucket bucket;
    atomic_uint heartbeat;
    bool ok;
} rank;

static void *sum_as_rank(void *argument)
{
    rank *r = argument;
    cv_error err;
    cv_transport *transport = cv_shm_open(&r->shm, &err);
    cv_comm *comm = cv_comm_create(transport, transport, r->cpu, r->slices, &err);
    int vote = r->shm.rank;
    r->ok = cv_comm_reserve(comm, r->bucket.bytes, &err) && cv_comm_sum(comm, &r->bucket, &err) &&
            cv_comm_max(comm, &vote, &err) && vote == r->shm.ranks - 1;
    cv_comm_free(comm);
    transport->close(transport, 0);
    return NULL;
}

/* Neighbours first, then pairs of pairs, and so on. */
static const char *pairwise_sum(const char *partials, int slices, size_t bytes)
{
    char *all = memcpy(scratch(slices * bytes), partials, slices * bytes);
    for (int gap = 1; gap < slices; gap *= 2)
        for (int left = 0; left + gap < slices; left += 2 * gap) {
            char *to = all + left * bytes, *from = to + gap * bytes;
            for (size_t k = 0; k < DOUBLE_BYTES / 8; k++)
                ((double *)to)[k] += ((double *)from)[k];
            for (size_t k = DOUBLE_BYTES / 4; k < bytes / 4; k++)
                ((float *)to)[k] += ((float *)from)[k];
        }
    return all;
}

TEST_EACH(any_number_of_ranks_adds_in_the_one_order, 42)
{
    static const size_t sizes[] = {1024, 20224, 1200128}; /* whole, in parts, and larger than a ring */
    int ranks = 1 + i % MOST_RANKS, slices = draw_between(1, 13);
    size_t bytes = sizes[i % CV_COUNT(sizes)];
    char *partials = scratch(slices * bytes), *region = scratch(cv_shm_bytes(ranks));
    for (char *slice = partials; slice < partials + slices * bytes; slice += bytes) {
        for (size_t k = 0; k < DOUBLE_BYTES / 8; k++)
            ((double *)slice)[k] = draw_normal();
        for (size_t k = DOUBLE_BYTES / 4; k < bytes / 4; k += 1 + bytes / 8192)
            ((float *)slice)[k] = (float)draw_normal();
    }
    const char *want = pairwise_sum(partials, slices, bytes);
    rank all[MOST_RANKS];
    pthread_t threads[MOST_RANKS];
    for (int r = 0; r < ranks; r++) {
        all[r] =
            (rank){{r, ranks, region, &all[r].heartbeat, 0},
                   cv_cpu_open(&(cv_backend_settings){1, 0, true, 0}, &(cv_error){0}),
                   slices,
                   {partials + cv_first_slice(r, ranks, slices) * bytes, bytes, scratch(bytes), DOUBLE_BYTES, bytes}};
        ck_assert_int_eq(pthread_create(&threads[r], NULL, sum_as_rank, &all[r]), 0);
    }
    for (int r = 0; r < ranks; r++) {
        pthread_join(threads[r], NULL);
        ck_assert(all[r].ok && memcmp(all[r].bucket.total, want, bytes) == 0);
        all[r].cpu->ops->close(all[r].cpu);
    }
}

TEST(a_wait_for_a_silent_rank_ends_and_names_it)
{
    cv_error err;
    atomic_uint heartbeat = 0;
    char bytes[2];
    cv_transport *transport = cv_shm_open(&(cv_shm_settings){0, 2, scratch(cv_shm_bytes(2)), &heartbeat, 0}, &err);
    transport->timeout = 0.2;
    ck_assert(!cv_transport_gather(transport, bytes, 1, &err));
    assert_contains(err.message, "rank 1 did not answer");
    ck_assert_int_gt(heartbeat, 1);
    transport->close(transport, 0);
}
