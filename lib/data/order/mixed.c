#include "data/order/mixed.h"

bool cv_mixed_epoch_create(cv_mixed_epoch *epoch, int64_t samples, int signatures, int64_t batch_size, cv_arena *arena,
                           cv_error *err)
{
    *epoch = (cv_mixed_epoch){.batch_size = batch_size};
    epoch->samples = cv_arena_alloc(arena, samples, sizeof(int64_t), err);
    epoch->schedule = cv_arena_alloc(arena, samples, sizeof(int64_t), err);
    epoch->batches = cv_arena_alloc(arena, samples, sizeof(cv_mixed_batch), err);
    epoch->open = cv_arena_alloc(arena, signatures, sizeof(int64_t), err);
    epoch->arrivals = cv_arena_alloc(arena, samples, sizeof(int64_t), err);
    epoch->joined = cv_arena_alloc(arena, samples, sizeof(int64_t), err);
    return epoch->samples && epoch->schedule && epoch->batches && epoch->open && epoch->arrivals && epoch->joined;
}

void cv_mixed_epoch_begin(cv_mixed_epoch *epoch)
{
    epoch->count = 0;
    epoch->opened = 0;
    epoch->arrived = 0;
}

void cv_mixed_epoch_close_batch(cv_mixed_epoch *epoch, int signature)
{
    if (epoch->open[signature])
        epoch->schedule[epoch->count++] = epoch->open[signature] - 1;
    epoch->open[signature] = 0;
}

void cv_mixed_epoch_add(cv_mixed_epoch *epoch, int64_t sample, int signature)
{
    if (!epoch->open[signature]) {
        epoch->batches[epoch->opened++] = (cv_mixed_batch){.signature = signature};
        epoch->open[signature] = epoch->opened;
    }

    int64_t number = epoch->open[signature] - 1;
    epoch->arrivals[epoch->arrived] = sample;
    epoch->joined[epoch->arrived] = number;
    epoch->arrived++;

    epoch->batches[number].size++;
    if (epoch->batches[number].size == epoch->batch_size)
        cv_mixed_epoch_close_batch(epoch, signature);
}

/* Each batch is filled from its end, which leaves its `start` where it should be. */
static void sort_samples_by_batch(cv_mixed_epoch *epoch)
{
    int64_t end = 0;
    for (int64_t number = 0; number < epoch->opened; number++) {
        end += epoch->batches[number].size;
        epoch->batches[number].start = end;
    }

    for (int64_t arrival = epoch->arrived - 1; arrival >= 0; arrival--) {
        cv_mixed_batch *batch = &epoch->batches[epoch->joined[arrival]];
        batch->start--;
        epoch->samples[batch->start] = epoch->arrivals[arrival];
    }
}

void cv_mixed_epoch_end(cv_mixed_epoch *epoch, bool keeps_rest)
{
    int64_t full = epoch->count;
    for (int64_t number = 0; number < epoch->opened; number++) {
        int signature = epoch->batches[number].signature;
        if (epoch->open[signature] == number + 1)
            cv_mixed_epoch_close_batch(epoch, signature);
    }
    if (!keeps_rest)
        epoch->count = full;

    sort_samples_by_batch(epoch);
}
