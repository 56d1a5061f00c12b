/* Fork and join. Each thread starts on its own run of items, which keeps their data in its cache from one call to
 * the next, and then helps with the others' runs. */
#include "base/base.h"

#include <pthread.h>

typedef struct {
    cv_threads *pool;
    pthread_t handle;
    int index, begin, end;
    atomic_int next;
    char keeps_neighbours_off_this_cache_line[64];
} member;

struct cv_threads {
    int threads;
    double spin;
    cv_eventcount start, finish;
    cv_threads_function *task; /* NULL asks the threads to leave */
    void *context;
    bool backwards;
    member members[];
};

static void work(cv_threads *pool, int thread)
{
    for (int i = 0; i < pool->threads; i++) {
        member *owner = &pool->members[(thread + i) % pool->threads];
        for (int item; (item = atomic_fetch_add(&owner->next, 1)) < owner->end;)
            pool->task(pool->context, pool->backwards ? owner->begin + owner->end - 1 - item : item, thread);
    }
}

static void *serve(void *argument)
{
    member *self = argument;
    cv_threads *pool = self->pool;
    for (unsigned seen = 0;; seen++) {
        for (double spin = pool->spin; !cv_eventcount_wait(&pool->start, seen, spin, 60);)
            spin = 0;
        if (!pool->task)
            return NULL;
        work(pool, self->index);
        cv_eventcount_notify(&pool->finish);
    }
}

cv_threads *cv_threads_create(int threads, double spin, cv_error *err)
{
    cv_threads *pool = cv_alloc(1, sizeof *pool + threads * sizeof(member), err);
    if (!pool)
        return NULL;
    pool->spin = spin;
    for (pool->threads = 1; pool->threads < threads; pool->threads++) {
        member *self = &pool->members[pool->threads];
        self->pool = pool;
        self->index = pool->threads;
        int code = pthread_create(&self->handle, NULL, serve, self);
        if (code) {
            cv_fail(err, "cannot start thread %d of %d: %s", pool->threads + 1, threads, strerror(code));
            cv_threads_free(pool);
            return NULL;
        }
    }
    return pool;
}

void cv_threads_run_either_way(cv_threads *pool, int items, cv_threads_function *task, void *context, bool backwards)
{
    if (items <= 1 || pool->threads == 1) {
        for (int item = 0; item < items; item++)
            task(context, backwards ? items - 1 - item : item, 0);
        return;
    }
    pool->task = task;
    pool->context = context;
    pool->backwards = backwards;
    for (int i = 0; i < pool->threads; i++) {
        pool->members[i].begin = (int)((int64_t)i * items / pool->threads);
        atomic_store(&pool->members[i].next, pool->members[i].begin);
        pool->members[i].end = (int)((int64_t)(i + 1) * items / pool->threads);
    }
    unsigned all_done = atomic_load(&pool->finish.rings) + pool->threads - 1;
    cv_eventcount_notify(&pool->start);
    work(pool, 0);
    for (unsigned seen; (seen = atomic_load(&pool->finish.rings)) != all_done;)
        cv_eventcount_wait(&pool->finish, seen, pool->spin, 60);
}

void cv_threads_run(cv_threads *pool, int items, cv_threads_function *task, void *context)
{
    cv_threads_run_either_way(pool, items, task, context, false);
}

void cv_threads_free(cv_threads *pool)
{
    if (!pool)
        return;
    pool->task = NULL;
    cv_eventcount_notify(&pool->start);
    for (int i = 1; i < pool->threads; i++)
        pthread_join(pool->members[i].handle, NULL);
    free(pool);
}
