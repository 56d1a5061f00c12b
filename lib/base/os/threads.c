/* Fork and join, on two levels. An outer loop deals each thread a run of its items, which keeps their data in its cache
 * from one call to the next. A thread that has finished its run takes from the others', and when none is left it helps
 * with the inner loops that the busy threads offer. */
#include "base/os/threads.h"

#include "base/memory.h"
#include "base/os/eventcount.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE_BYTES = 64, LONGEST_SLEEP_SECONDS = 60 };

typedef struct {
    cv_threads_function *function;
    void *context;
    bool backwards;
    atomic_int unfinished; /* items */
} loop;

/* Consecutive items of a loop. The other members may be read only by a thread that has claimed an item: until that is
 * finished, nothing rewrites them. */
typedef struct {
    atomic_int unclaimed;
    loop *of;
    int begin, end;
    char padding[CACHE_LINE_BYTES]; /* keeps the next run off this one's cache line */
} run;

typedef struct {
    cv_threads *pool;
    pthread_t handle;
    int index;
    loop inner;
    run dealt;   /* of the outer loop */
    run offered; /* all of `inner` */
} member;

struct cv_threads {
    int threads, started;
    double spin_seconds;
    cv_eventcount news; /* counts the beginnings and the ends of loops */
    atomic_bool is_closing;
    loop outer;
    member members[];
};

/* Returns how many items were unclaimed before, which is 0 if it got none. */
static int claim(run *from)
{
    int unclaimed = atomic_load(&from->unclaimed);
    while (unclaimed > 0 && !atomic_compare_exchange_weak(&from->unclaimed, &unclaimed, unclaimed - 1))
        continue;
    return unclaimed;
}

static void work_on_run(cv_threads *pool, run *from, int thread)
{
    for (int unclaimed = claim(from); unclaimed > 0; unclaimed = claim(from)) {
        loop *of = from->of;
        int item = of->backwards ? from->begin + unclaimed - 1 : from->end - unclaimed;
        of->function(of->context, item, thread);

        if (atomic_fetch_sub(&of->unfinished, 1) == 1)
            cv_eventcount_notify(&pool->news);
    }
}

static void look_for_work(cv_threads *pool, int thread)
{
    for (int i = 0; i < pool->threads; i++)
        work_on_run(pool, &pool->members[(thread + i) % pool->threads].dealt, thread);
    for (int i = 0; i < pool->threads; i++)
        work_on_run(pool, &pool->members[(thread + i) % pool->threads].offered, thread);
}

static void wait_for_news(cv_threads *pool, unsigned seen)
{
    /* A thread that has already slept in vain does not spin again. */
    double spin_seconds = pool->spin_seconds;
    while (!cv_eventcount_wait(&pool->news, seen, spin_seconds, LONGEST_SLEEP_SECONDS))
        spin_seconds = 0;
}

static void *thread_main(void *argument)
{
    member *self = argument;
    cv_threads *pool = self->pool;

    for (;;) {
        unsigned seen = atomic_load(&pool->news.rings);
        if (atomic_load(&pool->is_closing))
            return NULL;

        look_for_work(pool, self->index);
        wait_for_news(pool, seen);
    }
}

/* All but those that come of a thread's own faults. */
static sigset_t signals_from_outside(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    sigset_t signals;
    sigfillset(&signals);
    for (int i = 0; i < CV_COUNT(faults); i++)
        sigdelset(&signals, faults[i]);
    return signals;
}

static int add_thread(cv_threads *pool)
{
    member *added = &pool->members[pool->started];
    added->pool = pool;
    added->index = pool->started;

    /* The new thread inherits the mask, and so leaves signals to the threads that expect them. */
    sigset_t blocked = signals_from_outside();
    sigset_t own;
    pthread_sigmask(SIG_BLOCK, &blocked, &own);
    int error_number = pthread_create(&added->handle, NULL, thread_main, added);
    pthread_sigmask(SIG_SETMASK, &own, NULL);

    if (error_number == 0)
        pool->started++;
    return error_number;
}

cv_threads *cv_threads_create(int threads, double spin_seconds, cv_error *err)
{
    cv_threads *pool = cv_alloc(1, sizeof *pool + threads * sizeof(member), err);
    if (!pool)
        return NULL;
    pool->spin_seconds = spin_seconds;
    pool->threads = threads;
    pool->started = 1;

    while (pool->started < threads) {
        int error_number = add_thread(pool);
        if (error_number != 0) {
            cv_fail(err, "cannot start thread %d of %d: %s", pool->started + 1, threads, strerror(error_number));
            cv_threads_free(pool);
            return NULL;
        }
    }
    return pool;
}

static void begin_loop(loop *fresh, int items, cv_threads_function *function, void *context, bool backwards)
{
    fresh->function = function;
    fresh->context = context;
    fresh->backwards = backwards;
    atomic_store(&fresh->unfinished, items);
}

static void open_run(run *fresh, loop *of, int64_t begin, int64_t end)
{
    fresh->of = of;
    fresh->begin = (int)begin;
    fresh->end = (int)end;
    atomic_store(&fresh->unclaimed, (int)(end - begin));
}

void cv_threads_run_either_way(cv_threads *pool, int items, cv_threads_function *function, void *context,
                               bool backwards)
{
    begin_loop(&pool->outer, items, function, context, backwards);
    if (items <= 1 || pool->threads == 1) {
        for (int i = 0; i < items; i++)
            function(context, backwards ? items - 1 - i : i, 0);
        return;
    }

    for (int64_t i = 0; i < pool->threads; i++)
        open_run(&pool->members[i].dealt, &pool->outer, i * items / pool->threads, (i + 1) * items / pool->threads);
    cv_eventcount_notify(&pool->news);

    for (;;) {
        unsigned seen = atomic_load(&pool->news.rings);
        look_for_work(pool, 0);
        if (atomic_load(&pool->outer.unfinished) == 0)
            return;
        wait_for_news(pool, seen);
    }
}

void cv_threads_run(cv_threads *pool, int items, cv_threads_function *function, void *context)
{
    cv_threads_run_either_way(pool, items, function, context, false);
}

int cv_threads_for_each_item(const cv_threads *pool)
{
    int unfinished = atomic_load(&pool->outer.unfinished);
    return (pool->threads + unfinished - 1) / unfinished;
}

void cv_threads_offer(cv_threads *pool, int thread, int items, cv_threads_function *function, void *context)
{
    member *self = &pool->members[thread];
    begin_loop(&self->inner, items, function, context, false);
    open_run(&self->offered, &self->inner, 0, items);
    cv_eventcount_notify(&pool->news);

    work_on_run(pool, &self->offered, thread);
    for (;;) {
        unsigned seen = atomic_load(&pool->news.rings);
        if (atomic_load(&self->inner.unfinished) == 0)
            return;
        wait_for_news(pool, seen);
    }
}

void cv_threads_free(cv_threads *pool)
{
    if (!pool)
        return;

    atomic_store(&pool->is_closing, true);
    cv_eventcount_notify(&pool->news);
    for (int i = 1; i < pool->started; i++)
        pthread_join(pool->members[i].handle, NULL);
    free(pool);
}
