/* The sum across slices, with threads standing for ranks on the shared-memory transport. */
#include "comm/comm.h"
#include "kernels/cpu.h"
#include "support/test.h"

#include <pthread.h>

/* A slice's partial sum is so many bytes of doubles, and then floats. */
enum { DOUBLE_BYTES = 2 * CV_ALIGNMENT, DOUBLES = DOUBLE_BYTES / sizeof(double) };

enum { MOST_RANKS = 7, MOST_SLICES = 13 };

typedef struct {
    cv_shm_settings shm;
    atomic_uint heartbeat;
    cv_backend *cpu;
    int slices;
    cv_bucket bucket;
    pthread_t thread;

    /* What it finds. */
    int highest_rank;
    bool has_finished;
    cv_error err;
} rank_thread;

static bool sum_and_vote(rank_thread *self, cv_comm *comm)
{
    if (!cv_comm_reserve(comm, self->bucket.bytes, &self->err))
        return false;
    if (!cv_comm_sum(comm, &self->bucket, &self->err))
        return false;

    self->highest_rank = self->shm.rank;
    return cv_comm_max(comm, &self->highest_rank, &self->err);
}

static void *run_rank(void *argument)
{
    rank_thread *self = argument;
    cv_transport *transport = cv_shm_open(&self->shm, &self->err);
    cv_comm *comm = cv_comm_create(transport, transport, self->cpu, self->slices, &self->err);

    self->has_finished = sum_and_vote(self, comm);

    cv_comm_free(comm);
    transport->close(transport, 0);
    return NULL;
}

static float *floats_of(char *partial)
{
    return (float *)(partial + DOUBLE_BYTES);
}

static size_t float_count(size_t bytes)
{
    return (bytes - DOUBLE_BYTES) / sizeof(float);
}

/* Drawing is slow, so a long partial has numbers in only some of its floats. */
static char *draw_partials(int slices, size_t bytes)
{
    size_t gap = 1 + bytes / 8192;

    char *partials = scratch(slices * bytes);
    for (int slice = 0; slice < slices; slice++) {
        char *partial = partials + slice * bytes;
        for (size_t k = 0; k < DOUBLES; k++)
            ((double *)partial)[k] = draw_normal();
        for (size_t k = 0; k < float_count(bytes); k += gap)
            floats_of(partial)[k] = (float)draw_normal();
    }
    return partials;
}

static void add_partial(char *to, char *from, size_t bytes)
{
    for (size_t k = 0; k < DOUBLES; k++)
        ((double *)to)[k] += ((double *)from)[k];

    float *sums = floats_of(to);
    const float *terms = floats_of(from);
    size_t count = float_count(bytes);
    for (size_t k = 0; k < count; k++)
        sums[k] += terms[k];
}

/* Neighbours first, then pairs of pairs, and so on. */
static const char *pairwise_sum(const char *partials, int slices, size_t bytes)
{
    char *sums = memcpy(scratch(slices * bytes), partials, slices * bytes);
    for (int gap = 1; gap < slices; gap *= 2)
        for (int left = 0; left + gap < slices; left += 2 * gap)
            add_partial(sums + left * bytes, sums + (left + gap) * bytes, bytes);
    return sums;
}

static void assert_ranks_add_pairwise(int ranks, int slices, size_t bytes)
{
    const cv_backend_settings one_thread = {.threads = 1, .deterministic = true};
    char *partials = draw_partials(slices, bytes);
    const char *want = pairwise_sum(partials, slices, bytes);
    void *region = scratch(cv_shm_bytes(ranks));

    rank_thread all[MOST_RANKS] = {0};
    for (int rank = 0; rank < ranks; rank++) {
        rank_thread *one = &all[rank];
        one->shm = (cv_shm_settings){.rank = rank, .ranks = ranks, .region = region, .heartbeat = &one->heartbeat};
        one->cpu = cv_cpu_open(&one_thread, &one->err);
        one->slices = slices;
        one->bucket = (cv_bucket){
            .partials = partials + cv_first_slice(rank, ranks, slices) * bytes,
            .slice_stride = bytes,
            .total = scratch(bytes),
            .double_bytes = DOUBLE_BYTES,
            .bytes = bytes,
        };
        ck_assert_int_eq(pthread_create(&one->thread, NULL, run_rank, one), 0);
    }

    for (int rank = 0; rank < ranks; rank++) {
        rank_thread *one = &all[rank];
        pthread_join(one->thread, NULL);

        assert_ok(one->has_finished, one->err);
        ck_assert_int_eq(one->highest_rank, ranks - 1);
        bool is_same = memcmp(one->bucket.total, want, bytes) == 0;
        ck_assert_msg(is_same, "rank %d has another sum of %d slices of %zu bytes", rank, slices, bytes);
        one->cpu->ops->close(one->cpu);
    }
}

static const int rank_counts[] = {1, 2, 3, 4, 5, 6, MOST_RANKS};

TEST_REPEATED_CASES(any_number_of_ranks_adds_in_the_one_order, rank_counts, 2)
{
    enum { SENT_WHOLE = 1024, SENT_IN_PARTS = 20224, LARGER_THAN_A_RING = 1200128 };

    assert_ranks_add_pairwise(given, draw_between(1, MOST_SLICES), SENT_WHOLE);
    assert_ranks_add_pairwise(given, draw_between(1, MOST_SLICES), SENT_IN_PARTS);
    assert_ranks_add_pairwise(given, draw_between(1, MOST_SLICES), LARGER_THAN_A_RING);
}

TEST(a_wait_for_a_silent_rank_ends_and_names_it)
{
    cv_error err;
    atomic_uint heartbeat = 0;
    cv_shm_settings settings = {.rank = 0, .ranks = 2, .region = scratch(cv_shm_bytes(2)), .heartbeat = &heartbeat};
    cv_transport *transport = cv_shm_open(&settings, &err);
    transport->timeout = 0.2;

    char byte_of_each_rank[2];
    bool is_gathered = cv_transport_gather(transport, byte_of_each_rank, 1, &err);

    ck_assert(!is_gathered);
    assert_contains(err.message, "rank 1 did not answer");
    ck_assert_int_gt(heartbeat, 1);
    transport->close(transport, 0);
}
