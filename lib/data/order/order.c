/* The arithmetic of epochs, batches and slices. */
#include "data/order/order.h"

#include "base/common.h"
#include "data/split/signatures.h"
#include "math/random.h"

#include <assert.h>
#include <string.h>

uint64_t cv_sampling_key(const cv_sampling *sampling, int64_t epoch, int64_t row)
{
    cv_random identity = {
        .seed = sampling->seed,
        .purpose = CV_RANDOM_SAMPLE,
        .epoch = epoch,
        .sample = row,
        .stream = sampling->is_evaluation,
    };
    return cv_random_below(&identity, 0, UINT64_MAX);
}

/* Of a batch's `rows`, a slice has those from its start up to the next slice's. */
static int64_t slice_start(int64_t rows, int slice, int slices)
{
    return rows * slice / slices;
}

int64_t cv_slice_size(int64_t rows, int slice, int slices)
{
    return slice_start(rows, slice + 1, slices) - slice_start(rows, slice, slices);
}

/* What a stream gives to each batch, until it runs dry. */
static int64_t stream_share(const cv_sampling *sampling, int slice)
{
    return cv_slice_size(sampling->batch_size, slice, sampling->slices);
}

int64_t cv_sampling_max_rows(const cv_sampling *sampling, const cv_split *split)
{
    if (sampling->by_file)
        return cv_min(cv_ceil_div(sampling->batch_size, sampling->slices), split->samples);
    return cv_ceil_div(cv_min(sampling->batch_size, split->samples), sampling->slices);
}

static bool has_mixed_shapes(const cv_order *order)
{
    return order->split->signatures != NULL;
}

bool cv_order_create(cv_order *order, const cv_split *split, const cv_sampling *sampling, cv_arena *arena,
                     cv_error *err)
{
    const cv_source *x = &split->sources[CV_X];
    int file_count = split->generator ? 1 : x->file_count;
    *order = (cv_order){.split = split, .sampling = *sampling, .file_count = file_count};

    order->files = cv_arena_alloc(arena, file_count, sizeof(int), err);
    order->first_samples = cv_arena_alloc(arena, file_count + 1, sizeof(int64_t), err);
    order->stream_lengths = cv_arena_alloc(arena, sampling->slices, sizeof(int64_t), err);
    if (!order->files || !order->first_samples || !order->stream_lengths)
        return false;

    for (int file = 1; file < file_count; file++)
        order->first_samples[file] = cv_split_samples_before(split, x->first_rows[file]);
    order->first_samples[file_count] = split->samples;

    if (!has_mixed_shapes(order))
        return true;
    assert(!sampling->by_file);
    return cv_mixed_epoch_create(&order->mixed, split->samples, split->signature_count, sampling->batch_size, arena,
                                 err);
}

/* Which of `count` things is at `position` in this epoch. */
static int64_t item_at(const cv_order *order, int64_t position, int64_t count)
{
    if (!order->sampling.shuffle)
        return position;

    cv_random key = {.seed = order->sampling.seed, .purpose = CV_RANDOM_SHUFFLE, .epoch = order->epoch};
    return cv_random_permute(&key, position, count);
}

static void deal_files(cv_order *order)
{
    int slices = order->sampling.slices;
    memset(order->stream_lengths, 0, slices * sizeof(int64_t));

    for (int position = 0; position < order->file_count; position++) {
        int file = (int)item_at(order, position, order->file_count);
        order->files[position] = file;
        order->stream_lengths[position % slices] += order->first_samples[file + 1] - order->first_samples[file];
    }
}

static int64_t count_streamed_batches(const cv_order *order)
{
    const cv_sampling *sampling = &order->sampling;
    int64_t until_one_is_dry = INT64_MAX;
    int64_t until_all_are_dry = 0;
    for (int slice = 0; slice < sampling->slices; slice++) {
        int64_t length = order->stream_lengths[slice];
        int64_t share = stream_share(sampling, slice);
        until_one_is_dry = cv_min(until_one_is_dry, length / share);
        until_all_are_dry = cv_max(until_all_are_dry, cv_ceil_div(length, share));
    }
    return sampling->drop_last ? until_one_is_dry : until_all_are_dry;
}

static void plan_mixed_batches(cv_order *order)
{
    const cv_split *split = order->split;
    cv_mixed_epoch_begin(&order->mixed);

    int previous = 0;
    for (int64_t position = 0; position < split->samples; position++) {
        int64_t sample = item_at(order, position, split->samples);
        int signature = cv_split_signature(split, sample);
        if (order->sampling.keeps_order && signature != previous)
            cv_mixed_epoch_close_batch(&order->mixed, previous);

        cv_mixed_epoch_add(&order->mixed, sample, signature);
        previous = signature;
    }

    cv_mixed_epoch_end(&order->mixed, !order->sampling.drop_last);
    order->is_planned = true;
}

void cv_order_set_epoch(cv_order *order, int64_t epoch)
{
    const cv_sampling *sampling = &order->sampling;
    bool is_planned = order->is_planned && order->epoch == epoch;
    order->epoch = epoch;

    if (has_mixed_shapes(order)) {
        if (!is_planned)
            plan_mixed_batches(order);
        order->batches = order->mixed.count;
    } else if (sampling->by_file) {
        deal_files(order);
        order->batches = count_streamed_batches(order);
    } else if (sampling->drop_last) {
        order->batches = order->split->samples / sampling->batch_size;
    } else {
        order->batches = cv_ceil_div(order->split->samples, sampling->batch_size);
    }

    if (sampling->limit >= 0)
        order->batches = cv_min(order->batches, sampling->limit);
}

static int64_t global_batch_rows(const cv_order *order, int64_t batch)
{
    if (has_mixed_shapes(order))
        return cv_mixed_epoch_batch(&order->mixed, batch)->size;

    int64_t batch_size = order->sampling.batch_size;
    return cv_min(batch_size, order->split->samples - batch * batch_size);
}

int64_t cv_order_rows(const cv_order *order, int64_t batch, int slice)
{
    const cv_sampling *sampling = &order->sampling;
    if (!sampling->by_file)
        return cv_slice_size(global_batch_rows(order, batch), slice, sampling->slices);

    int64_t share = stream_share(sampling, slice);
    int64_t left = order->stream_lengths[slice] - batch * share;
    return cv_max(0, cv_min(share, left));
}

int cv_order_signature(const cv_order *order, int64_t batch)
{
    return has_mixed_shapes(order) ? cv_mixed_epoch_batch(&order->mixed, batch)->signature : 0;
}

int64_t cv_order_sample(const cv_order *order, int64_t batch, int slice, int64_t row)
{
    const cv_sampling *sampling = &order->sampling;
    int64_t row_in_batch = slice_start(global_batch_rows(order, batch), slice, sampling->slices) + row;
    if (has_mixed_shapes(order))
        return order->mixed.samples[cv_mixed_epoch_batch(&order->mixed, batch)->start + row_in_batch];
    return item_at(order, batch * sampling->batch_size + row_in_batch, order->split->samples);
}

static bool is_small(const cv_order *order, int64_t batch)
{
    int64_t rows = 0;
    for (int slice = 0; slice < order->sampling.slices; slice++)
        rows += cv_order_rows(order, batch, slice);
    return 2 * rows < order->sampling.batch_size;
}

/* Under by_file, batches only shrink as an epoch goes on, so the first small one can be found by bisection. */
static int64_t count_small_batches(const cv_order *order)
{
    int64_t last_large = -1;
    int64_t first_small = order->batches;
    while (first_small - last_large > 1) {
        int64_t middle = last_large + (first_small - last_large) / 2;
        if (is_small(order, middle))
            first_small = middle;
        else
            last_large = middle;
    }
    return order->batches - first_small;
}

bool cv_sampling_measure(const cv_sampling *sampling, const cv_split *split, int64_t epoch, cv_epoch_size *size,
                         cv_error *err)
{
    cv_arena arena = {0};
    cv_order order;
    bool ok = cv_order_create(&order, split, sampling, &arena, err);
    if (ok) {
        cv_order_set_epoch(&order, epoch);
        *size = (cv_epoch_size){.batches = order.batches};
        if (sampling->by_file)
            size->small_batches = count_small_batches(&order);
    }
    cv_arena_free(&arena);
    return ok;
}
