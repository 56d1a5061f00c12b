/* A pool of threads, for parallel loops. */
#ifndef CV_BASE_OS_THREADS_H
#define CV_BASE_OS_THREADS_H

#include "base/error.h"

typedef struct cv_threads cv_threads;
typedef void cv_threads_function(void *context, int item, int thread);

/* The caller counts as thread 0. An idle thread waits busily for `spin_seconds` before it sleeps. */
cv_threads *cv_threads_create(int threads, double spin_seconds, cv_error *err);

/* Calls the function once for each item from 0 to `items` - 1, and returns when all are done. */
void cv_threads_run(cv_threads *pool, int items, cv_threads_function *function, void *context);

/* With `backwards`, each thread takes the same run of items from its other end. */
void cv_threads_run_either_way(cv_threads *pool, int items, cv_threads_function *function, void *context,
                               bool backwards);

/* Within an item of such a loop: how many threads there now are for each unfinished item. It is 1 if none is idle. */
int cv_threads_for_each_item(const cv_threads *pool);

/* Within an item of such a loop: an inner loop, with which idle threads help. Its items are begun in order, so one may
 * wait for an earlier one. They cannot have inner loops of their own. */
void cv_threads_offer(cv_threads *pool, int thread, int items, cv_threads_function *function, void *context);

void cv_threads_free(cv_threads *pool);

#endif
