#include "device/cpu/share.h"
#include "device/cpu/plan.h"

#include <limits.h>

/* So that no thread waits long for the last part. A loop gets more of them only if they are still long. */
enum { PARTS_FOR_A_THREAD = 16, LONG_PARTS_FOR_A_THREAD = 128, LEAST_WORKS_IN_A_LONG_PART = 16 };

typedef struct {
    const cv_tile *tile;
    int64_t items, parts;
    cv_part_function *function;
    const void *context;
} shared_loop;

static int64_t first_item(const shared_loop *loop, int64_t part)
{
    return part * loop->items / loop->parts;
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
    loop->function(loop->context, &tile, first_item(loop, part), first_item(loop, part + 1));
}

/* Equally fast threads take the parts in turn. */
static void count_work(const shared_loop *loop, int64_t work, int threads)
{
    atomic_llong *by_thread = loop->tile->plan->cpu->base.thread_work;
    for (int64_t part = 0; by_thread && part < loop->parts; part++)
        by_thread[part % threads] += work * (first_item(loop, part + 1) - first_item(loop, part));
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

static int64_t parts_in_order(const cv_cpu *cpu, int64_t items, int64_t work)
{
    return 4 * work >= cpu->least_shared_work && items <= INT_MAX ? items : 1;
}

static void run_loop(const cv_tile *tile, int64_t items, int64_t work, bool is_in_order, cv_part_function *function,
                     const void *context)
{
    shared_loop loop = {.tile = tile, .items = items, .parts = 1, .function = function, .context = context};
    if (tile->plan && items > 0) {
        const cv_cpu *cpu = tile->plan->cpu;
        const int threads = cv_threads_for_each_item(cpu->pool);
        if (threads > 1)
            loop.parts = is_in_order ? parts_in_order(cpu, items, work) : parts_of(cpu, items, work, threads);
        count_work(&loop, work, threads);
    }

    if (loop.parts > 1)
        cv_threads_offer(tile->plan->cpu->pool, tile->thread, (int)loop.parts, run_part, &loop);
    else if (items > 0)
        function(context, tile, 0, items);
}

void cv_share(const cv_tile *tile, int64_t items, int64_t work, cv_part_function *function, const void *context)
{
    run_loop(tile, items, work, false, function, context);
}

void cv_share_in_order(const cv_tile *tile, int64_t items, int64_t work, cv_part_function *function,
                       const void *context)
{
    run_loop(tile, items, work, true, function, context);
}
