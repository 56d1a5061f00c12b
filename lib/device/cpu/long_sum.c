#include "device/cpu/long_sum.h"
#include "device/cpu/share.h"

#include <sched.h>
#include <string.h>

/* A total is added to in sections, so that one chunk's thread can follow close behind another's. */
enum { MOST_SECTIONS = 8, LEAST_SECTION_BYTES = 8 << 10, POLLS_BETWEEN_YIELDS = 1024 };

/* Memory. The carry has for each band its turns, its total and its chain. The scratch has two slots, each of a chain
 * and a chunk's sum, and then what the kernel asked for. */

enum { SLOTS = 2 };

typedef struct {
    atomic_llong next_chunk[MOST_SECTIONS];
} turns;

static size_t aligned(size_t bytes)
{
    return cv_round_up(bytes, CV_ALIGNMENT);
}

static size_t total_bytes(const cv_long_sum *sum)
{
    return sum->finish ? sum->total_bytes : sum->chain_bytes;
}

static size_t band_bytes(const cv_long_sum *sum)
{
    return aligned(sizeof(turns)) + aligned(total_bytes(sum)) + aligned(sum->chain_bytes);
}

static size_t slot_bytes(const cv_long_sum *sum)
{
    return aligned(sum->chain_bytes) + aligned(sum->total_bytes);
}

void cv_long_sum_plan(const cv_long_sum *sum, cv_planned_call *planned)
{
    planned->carry_bytes = sum->bands * band_bytes(sum);
    planned->scratch_bytes += SLOTS * slot_bytes(sum);
}

static turns *turns_of(const cv_long_sum *sum, const cv_tile *tile, int64_t band)
{
    return (turns *)((char *)tile->carry + band * band_bytes(sum));
}

void *cv_long_sum_total(const cv_long_sum *sum, const cv_tile *tile, int64_t band)
{
    return (char *)turns_of(sum, tile, band) + aligned(sizeof(turns));
}

static void *carried_chain(const cv_long_sum *sum, const cv_tile *tile, int64_t band)
{
    return (char *)cv_long_sum_total(sum, tile, band) + aligned(total_bytes(sum));
}

/* Adding a chunk to the total */

typedef struct {
    int64_t chunk, band;
    const char *data; /* NULL if there is nothing to add */
} addend;

static bool has_turn(const cv_long_sum *sum, const cv_tile *tile, addend a)
{
    return atomic_load_explicit(turns_of(sum, tile, a.band)->next_chunk, memory_order_relaxed) == a.chunk;
}

static void wait_for_turn(atomic_llong *next_chunk, int64_t chunk)
{
    for (int polls = 1; atomic_load_explicit(next_chunk, memory_order_acquire) != chunk; polls++) {
        if (polls % POLLS_BETWEEN_YIELDS == 0) {
            sched_yield();
            polls = 0;
        }
    }
}

static void add_in_turn(const cv_long_sum *sum, const cv_tile *tile, addend a)
{
    if (!a.data)
        return;

    char *total = cv_long_sum_total(sum, tile, a.band);
    const size_t bytes = total_bytes(sum);
    const size_t section_bytes = aligned(cv_max(LEAST_SECTION_BYTES, cv_ceil_div(bytes, MOST_SECTIONS)));

    atomic_llong *next_chunk = turns_of(sum, tile, a.band)->next_chunk;
    for (size_t at = 0; at < bytes; at += section_bytes) {
        wait_for_turn(next_chunk, a.chunk);
        if (a.chunk > 0)
            tile->add(total + at, a.data + at, cv_min(section_bytes, bytes - at), sum->dtype);
        atomic_store_explicit(next_chunk, a.chunk + 1, memory_order_release);
        next_chunk++;
    }
}

/* Chunks */

typedef struct {
    const cv_long_sum *sum;
    const void *context;
    int64_t begin, end; /* the tile's terms, numbered through the slice */
    int64_t first_chunk;
} chunk_loop;

/* The slice's first chunk is written straight to the total. */
static addend sum_chunk(const chunk_loop *loop, const cv_tile *tile, int64_t item, char *slot)
{
    const cv_long_sum *sum = loop->sum;
    const int64_t chunk = loop->first_chunk + item / sum->bands;
    const int64_t band = item % sum->bands;
    const int64_t begin = cv_first_term_of_chunk(sum->chunking, chunk);
    const int64_t end = cv_first_term_of_chunk(sum->chunking, chunk + 1);
    const bool ends_here = end <= loop->end || tile->last;
    void *total = cv_long_sum_total(sum, tile, band);

    cv_terms terms = {
        .begin = cv_max(begin, loop->begin) - loop->begin,
        .end = cv_min(end, loop->end) - loop->begin,
        .band = band,
        .is_fresh = begin >= loop->begin,
    };
    terms.chain = terms.is_fresh && ends_here ? slot : carried_chain(sum, tile, band);
    if (chunk == 0 && !sum->finish)
        terms.chain = total;

    cv_tile for_kernel = *tile;
    for_kernel.scratch = (char *)tile->scratch + SLOTS * slot_bytes(sum);
    sum->extend(loop->context, &for_kernel, &terms);
    if (!ends_here)
        return (addend){0};

    void *data = terms.chain;
    if (sum->finish) {
        data = chunk == 0 ? total : slot + aligned(sum->chain_bytes);
        sum->finish(loop->context, terms.chain, data);
    }
    return (addend){.chunk = chunk, .band = band, .data = data};
}

/* A chunk that is done before its turn is held in its slot while the thread sums another. Otherwise every thread would
 * go at the pace of the slowest. */
static void sum_chunks(const void *context, const cv_tile *tile, cv_item_queue *queue)
{
    const chunk_loop *loop = context;
    const cv_long_sum *sum = loop->sum;
    addend held = {0};
    int slot = 0;

    int64_t item;
    while (cv_take_item(queue, &item)) {
        const addend latest = sum_chunk(loop, tile, item, (char *)tile->scratch + slot * slot_bytes(sum));
        add_in_turn(sum, tile, held);

        if (has_turn(sum, tile, latest)) {
            add_in_turn(sum, tile, latest);
            held = (addend){0};
        } else {
            held = latest;
            slot = (slot + 1) % SLOTS;
        }
    }
    add_in_turn(sum, tile, held);
}

void cv_long_sum_add(const cv_long_sum *sum, const cv_tile *tile, const void *context)
{
    const cv_chunking chunking = sum->chunking;
    for (int64_t band = 0; tile->first && band < sum->bands; band++)
        memset(turns_of(sum, tile, band), 0, sizeof(turns));

    chunk_loop loop = {.sum = sum, .context = context, .begin = tile->first_row * chunking.terms};
    loop.end = loop.begin + tile->rows * chunking.terms;
    loop.first_chunk = cv_chunk_of_term(chunking, loop.begin);
    const int64_t last_chunk = cv_chunk_of_term(chunking, loop.end - 1);
    const int64_t work = sum->work * (loop.end - loop.begin) / (last_chunk + 1 - loop.first_chunk);

    /* A last chunk that stays open waits until the first is done with the carried chain. */
    bool last_stays_open = !tile->last && cv_chunk_of_term(chunking, loop.end) == last_chunk;
    int64_t finished = last_chunk - loop.first_chunk + !last_stays_open;
    cv_share_in_order(tile, finished * sum->bands, work, sum_chunks, &loop);

    loop.first_chunk = last_chunk;
    if (last_stays_open)
        cv_share_in_order(tile, sum->bands, work, sum_chunks, &loop);
}

void cv_long_sum_of_a_sample(const cv_long_sum *sum, const cv_tile *tile, const void *context)
{
    cv_tile as_a_slice = *tile;
    as_a_slice.first_row = 0;
    as_a_slice.rows = 1;
    as_a_slice.first = true;
    as_a_slice.last = true;
    cv_long_sum_add(sum, &as_a_slice, context);
}
