/* Fork and join. Each thread starts on its own run of items, which keeps their data in its cache from one call to
 * the next, and then helps with the others' runs. */
#include "base/os/threads.h"

#include "base/memory.h"
#include "base/os/eventcount.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE_BYTES = 64, LONGEST_SLEEP_SECONDS = 60 };

/* A thread of the pool, and its run of items. */
typedef struct {
    cv_threads *pool;
    pthread_t handle;
    int index;
    int begin, end;
    atomic_int next;                /* the first of the run that no thread has taken */
    char padding[CACHE_LINE_BYTES]; /* keeps the next member off this one's cache line */
} member;

struct cv_threads {
    int threads;
    double spin_seconds;
    cv_eventcount start;  /* counts loops */
    cv_eventcount finish; /* counts each thread's end of each loop, except the caller's */

    /* The current loop. */
    cv_threads_function *function; /* NULL asks the threads to leave */
    void *context;
    bool backwards;

    member members[];
};

static void work_on_run(cv_threads *pool, member *owner, int thread)
{
    for (;;) {
        int item = atomic_fetch_add(&owner->next, 1);
        if (item >= owner->end)
            return;

        if (pool->backwards)
            item = owner->begin + owner->end - 1 - item;
        pool->function(pool->context, item, thread);
    }
}

static void work(cv_threads *pool, int thread)
{
    for (int i = 0; i < pool->threads; i++)
        work_on_run(pool, &pool->members[(thread + i) % pool->threads], thread);
}

static void wait_for_start(cv_threads *pool, unsigned loops_done)
{
    /* A thread that has already slept in vain does not spin again. */
    double spin_seconds = pool->spin_seconds;
    while (!cv_eventcount_wait(&pool->start, loops_done, spin_seconds, LONGEST_SLEEP_SECONDS))
        spin_seconds = 0;
}

static void wait_for_finish(cv_threads *pool, unsigned count_when_done)
{
    for (;;) {
        unsigned seen = atomic_load(&pool->finish.rings);
        if (seen == count_when_done)
            return;
        cv_eventcount_wait(&pool->finish, seen, pool->spin_seconds, LONGEST_SLEEP_SECONDS);
    }
}

static void *thread_main(void *argument)
{
    member *self = argument;
    cv_threads *pool = self->pool;

    for (unsigned loops_done = 0;; loops_done++) {
        wait_for_start(pool, loops_done);
        if (!pool->function)
            return NULL;

        work(pool, self->index);
        cv_eventcount_notify(&pool->finish);
    }
}

static int add_thread(cv_threads *pool)
{
    member *added = &pool->members[pool->threads];
    added->pool = pool;
    added->index = pool->threads;

    int error_number = pthread_create(&added->handle, NULL, thread_main, added);
    if (error_number == 0)
        pool->threads++;
    return error_number;
}

cv_threads *cv_threads_create(int threads, double spin_seconds, cv_error *err)
{
    cv_threads *pool = cv_alloc(1, sizeof *pool + threads * sizeof(member), err);
    if (!pool)
        return NULL;
    pool->spin_seconds = spin_seconds;
    pool->threads = 1;

    while (pool->threads < threads) {
        int error_number = add_thread(pool);
        if (error_number != 0) {
            cv_fail(err, "cannot start thread %d of %d: %s", pool->threads + 1, threads, strerror(error_number));
            cv_threads_free(pool);
            return NULL;
        }
    }
    return pool;
}

static void share_out(cv_threads *pool, int items)
{
    for (int i = 0; i < pool->threads; i++) {
        member *owner = &pool->members[i];
        owner->begin = (int)((int64_t)i * items / pool->threads);
        owner->end = (int)((int64_t)(i + 1) * items / pool->threads);
        atomic_store(&owner->next, owner->begin);
    }
}

void cv_threads_run_either_way(cv_threads *pool, int items, cv_threads_function *function, void *context,
                               bool backwards)
{
    if (items <= 1 || pool->threads == 1) {
        for (int i = 0; i < items; i++)
            function(context, backwards ? items - 1 - i : i, 0);
        return;
    }

    pool->function = function;
    pool->context = context;
    pool->backwards = backwards;
    share_out(pool, items);

    unsigned count_when_done = atomic_load(&pool->finish.rings) + pool->threads - 1;
    cv_eventcount_notify(&pool->start);
    work(pool, 0);
    wait_for_finish(pool, count_when_done);
}

void cv_threads_run(cv_threads *pool, int items, cv_threads_function *function, void *context)
{
    cv_threads_run_either_way(pool, items, function, context, false);
}

void cv_threads_free(cv_threads *pool)
{
    if (!pool)
        return;

    pool->function = NULL;
    cv_eventcount_notify(&pool->start);
    for (int i = 1; i < pool->threads; i++)
        pthread_join(pool->members[i].handle, NULL);
    free(pool);
}
