#include "device/cpu/share.h"
#include "device/cpu/plan.h"

/* So that no thread waits long for the last part. A loop gets more of them only if they are still long. */
enum { PARTS_FOR_A_THREAD = 16, LONG_PARTS_FOR_A_THREAD = 128, LEAST_WORKS_IN_A_LONG_PART = 16 };

typedef struct {
    const cv_tile *tile;
    int64_t items, parts;
    cv_part_function *function;
    const void *context;
} shared_loop;

static int64_t first_item(int64_t items, int64_t parts, int64_t part)
{
    return part * items / parts;
}

static void run_part(void *context, int part, int thread)
{
    const shared_loop *loop = context;
    cv_prefetch_queue nothing = {0};

    cv_tile tile = *loop->tile;
    tile.plan = NULL;
    if (thread != tile.thread) {
        tile.scratch = cv_cpu_scratch(loop->tile->plan->cpu, thread);
        tile.prefetch = &nothing;
    }

    const int64_t begin = first_item(loop->items, loop->parts, part);
    const int64_t end = first_item(loop->items, loop->parts, part + 1);
    loop->function(loop->context, &tile, begin, end);
}

/* Equally fast threads take the parts in turn. */
static void count_work(const cv_tile *tile, int64_t items, int64_t parts, int64_t work, int threads)
{
    atomic_llong *by_thread = tile->plan ? tile->plan->cpu->base.thread_work : NULL;
    for (int64_t part = 0; by_thread && part < parts; part++)
        by_thread[part % threads] += work * (first_item(items, parts, part + 1) - first_item(items, parts, part));
}

/* With more parts than threads, each thread gets equally many. */
static int64_t parts_of(const cv_cpu *cpu, int64_t items, int64_t work, int64_t threads)
{
    const int64_t least_works = items * work / cpu->least_shared_work;
    const int64_t short_parts = cv_min(least_works, PARTS_FOR_A_THREAD * threads);
    const int64_t long_parts = cv_min(least_works / LEAST_WORKS_IN_A_LONG_PART, LONG_PARTS_FOR_A_THREAD * threads);

    const int64_t parts = cv_min(items, cv_max(short_parts, long_parts));
    return parts > threads ? parts - parts % threads : cv_max(1, parts);
}

int cv_sharing_threads(const cv_tile *tile)
{
    return tile->plan ? cv_threads_for_each_item(tile->plan->cpu->pool) : 1;
}

static void run_loop(shared_loop *loop)
{
    const cv_tile *tile = loop->tile;
    if (loop->parts > 1)
        cv_threads_offer(tile->plan->cpu->pool, tile->thread, (int)loop->parts, run_part, loop);
    else if (loop->items > 0)
        loop->function(loop->context, tile, 0, loop->items);
}

void cv_share(const cv_tile *tile, int64_t items, int64_t work, cv_part_function *function, const void *context)
{
    const int threads = cv_sharing_threads(tile);
    shared_loop loop = {.tile = tile, .items = items, .parts = 1, .function = function, .context = context};
    if (threads > 1)
        loop.parts = parts_of(tile->plan->cpu, items, work, threads);

    count_work(tile, items, loop.parts, work, threads);
    run_loop(&loop);
}

/* In order */

bool cv_take_item(cv_item_queue *queue, int64_t *item)
{
    *item = atomic_fetch_add_explicit(&queue->next, 1, memory_order_relaxed);
    return *item < queue->count;
}

typedef struct {
    cv_item_queue *queue;
    cv_queue_function *function;
    const void *context;
} queue_work;

static void work_on_queue(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const queue_work *work = context;
    work->function(work->context, tile, work->queue);
}

/* The loop that is shared has a part for each thread that could come to help. */
void cv_share_in_order(const cv_tile *tile, int64_t items, int64_t work, cv_queue_function *function,
                       const void *context)
{
    const int threads = cv_sharing_threads(tile);
    const bool is_shared = threads > 1 && 4 * work >= tile->plan->cpu->least_shared_work;
    const int64_t takers = cv_min(items, is_shared ? tile->plan->cpu->base.threads : 1);
    count_work(tile, items, is_shared ? items : 1, work, threads);

    cv_item_queue queue = {.count = items};
    const queue_work on_queue = {.queue = &queue, .function = function, .context = context};
    shared_loop loop = {
        .tile = tile, .items = takers, .parts = takers, .function = work_on_queue, .context = &on_queue};
    run_loop(&loop);
}
