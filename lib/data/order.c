/* Which samples make up each slice of each batch. Any rank can work this out for all, from sizes and counters. */
#include "data/internal.h"
#include "math/random.h"

/* Of n things, slice s has those from position share(s) up to share(s + 1). */
static int64_t share(int64_t n, int slice, int slices)
{
    return n * slice / slices;
}

static int64_t slice_size(int64_t n, int slice, int slices)
{
    return share(n, slice + 1, slices) - share(n, slice, slices);
}

int64_t cv_sampling_max_rows(const cv_sampling *sampling, const cv_split *split)
{
    if (sampling->by_file)
        return cv_min(cv_ceil_div(sampling->batch_size, sampling->slices), split->samples);
    return cv_ceil_div(cv_min(sampling->batch_size, split->samples), sampling->slices);
}

bool cv_order_create(cv_order *order, const cv_split *split, const cv_sampling *sampling, cv_arena *arena,
                     cv_error *err)
{
    const cv_source *x = &split->sources[CV_X];
    *order = (cv_order){.split = split, .sampling = *sampling, .file_count = split->task ? 1 : x->file_count};
    order->files = cv_arena_alloc(arena, order->file_count, sizeof(int), err);
    order->first_samples = cv_arena_alloc(arena, order->file_count + 1, sizeof(int64_t), err);
    order->lane_lengths = cv_arena_alloc(arena, sampling->slices, sizeof(int64_t), err);
    if (!order->files || !order->first_samples || !order->lane_lengths)
        return false;
    for (int i = 1; i < order->file_count; i++)
        order->first_samples[i] =
            split->rows ? cv_last_at_most(split->rows, split->samples, x->first_rows[i] - 1) + 1 : x->first_rows[i];
    order->first_samples[order->file_count] = split->samples;
    return true;
}

static int64_t shuffled(const cv_order *order, int64_t position, int64_t count)
{
    cv_random key = {.seed = order->sampling.seed, .purpose = CV_RANDOM_SHUFFLE, .epoch = order->epoch};
    return order->sampling.shuffle ? cv_random_permute(&key, position, count) : position;
}

static int64_t deal_files(cv_order *order)
{
    const cv_sampling *s = &order->sampling;
    memset(order->lane_lengths, 0, s->slices * sizeof(int64_t));
    for (int i = 0; i < order->file_count; i++) {
        int file = order->files[i] = (int)shuffled(order, i, order->file_count);
        order->lane_lengths[i % s->slices] += order->first_samples[file + 1] - order->first_samples[file];
    }
    int64_t until_one_is_dry = INT64_MAX, until_all_are_dry = 0;
    for (int lane = 0; lane < s->slices; lane++) {
        int64_t take = slice_size(s->batch_size, lane, s->slices);
        until_one_is_dry = cv_min(until_one_is_dry, order->lane_lengths[lane] / take);
        until_all_are_dry = cv_max(until_all_are_dry, cv_ceil_div(order->lane_lengths[lane], take));
    }
    return s->drop_last ? until_one_is_dry : until_all_are_dry;
}

void cv_order_set_epoch(cv_order *order, int64_t epoch)
{
    const cv_sampling *s = &order->sampling;
    int64_t samples = order->split->samples;
    order->epoch = epoch;
    order->batches = s->by_file     ? deal_files(order)
                     : s->drop_last ? samples / s->batch_size
                                    : cv_ceil_div(samples, s->batch_size);
    if (s->limit >= 0)
        order->batches = cv_min(order->batches, s->limit);
}

static int64_t global_batch_size(const cv_order *order, int64_t batch)
{
    return cv_min(order->sampling.batch_size, order->split->samples - batch * order->sampling.batch_size);
}

int64_t cv_order_rows(const cv_order *order, int64_t batch, int slice)
{
    const cv_sampling *s = &order->sampling;
    if (!s->by_file)
        return slice_size(global_batch_size(order, batch), slice, s->slices);
    int64_t take = slice_size(s->batch_size, slice, s->slices);
    return cv_max(0, cv_min(take, order->lane_lengths[slice] - batch * take));
}

int64_t cv_order_sample(const cv_order *order, int64_t batch, int slice, int64_t row)
{
    const cv_sampling *s = &order->sampling;
    return shuffled(order, batch * s->batch_size + share(global_batch_size(order, batch), slice, s->slices) + row,
                    order->split->samples);
}

bool cv_sampling_measure(const cv_sampling *sampling, const cv_split *split, int64_t epoch, cv_epoch_size *size,
                         cv_error *err)
{
    cv_arena arena = {0};
    cv_order order;
    bool ok = cv_order_create(&order, split, sampling, &arena, err);
    if (ok) {
        cv_order_set_epoch(&order, epoch);
        /* Batches only shrink as an epoch goes on, so the first small one can be found by halving. */
        int64_t low = -1, high = order.batches;
        while (high - low > 1) {
            int64_t middle = low + (high - low) / 2, rows = 0;
            for (int slice = 0; slice < sampling->slices; slice++)
                rows += cv_order_rows(&order, middle, slice);
            *(2 * rows < sampling->batch_size ? &high : &low) = middle;
        }
        *size = (cv_epoch_size){order.batches, order.batches - high};
    }
    cv_arena_free(&arena);
    return ok;
}
