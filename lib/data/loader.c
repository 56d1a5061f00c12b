/* Reads a rank's slices ahead of the step, in a thread that fills a small ring of batches. */
#include "data/internal.h"
#include "math/random.h"

#include <pthread.h>

enum { RING = 3 };

struct cv_loader {
    cv_arena arena;
    cv_split split; /* a copy, whose rows may be selected */
    cv_order order;
    cv_reader reader;
    cv_lane **lanes; /* under by_file */
    int first_slice, slice_count;

    cv_batch ring[RING];
    pthread_t thread;
    bool has_thread;
    pthread_mutex_t lock; /* for what follows */
    pthread_cond_t changed;
    int64_t start, taken, made, end; /* batches of the epoch; the caller still holds the last one taken */
    bool is_reading, is_closing;
    cv_error failure; /* of batch `made` */
};

static bool fill(cv_loader *loader, int64_t index, cv_error *err)
{
    const cv_order *order = &loader->order;
    cv_batch *batch = &loader->ring[index % RING];
    batch->samples = 0;
    for (int slice = 0; slice < order->sampling.slices; slice++)
        batch->samples += batch->rows[slice] = cv_order_rows(order, index, slice);
    for (int own = 0; own < loader->slice_count; own++) {
        int slice = loader->first_slice + own;
        cv_lane *lane = loader->lanes[own];
        if (lane && index == loader->start && !cv_lane_seek(lane, index, err))
            return false;
        for (int64_t row = 0; row < batch->rows[slice]; row++) {
            float *places[CV_MAX_SOURCES];
            for (int source = 0; source < CV_MAX_SOURCES; source++)
                places[source] =
                    batch->values[source] + (own * batch->room + row) * order->split->sources[source].floats;
            int64_t sample = lane ? 0 : cv_order_sample(order, index, slice, row);
            if (lane ? !cv_lane_next(lane, &sample, places, err)
                     : !cv_reader_read(&loader->reader, sample, places, err))
                return false;
            cv_random identity = {order->sampling.seed, CV_RANDOM_SAMPLE, order->epoch,
                                  cv_split_row(order->split, sample)};
            batch->keys[own * batch->room + row] = cv_random_below(&identity, 0, UINT64_MAX);
        }
    }
    return true;
}

static void *read_ahead(void *argument)
{
    cv_loader *loader = argument;
    pthread_mutex_lock(&loader->lock);
    while (!loader->is_closing) {
        if (loader->made >= cv_min(loader->end, loader->taken + RING - 1) || loader->failure.status) {
            pthread_cond_wait(&loader->changed, &loader->lock);
            continue;
        }
        cv_error err;
        int64_t index = loader->made;
        loader->is_reading = true;
        pthread_mutex_unlock(&loader->lock);
        bool ok = fill(loader, index, &err);
        pthread_mutex_lock(&loader->lock);
        loader->is_reading = false;
        loader->made += ok;
        if (!ok)
            loader->failure = err;
        pthread_cond_broadcast(&loader->changed);
    }
    pthread_mutex_unlock(&loader->lock);
    return NULL;
}

static bool allocate(cv_loader *loader, const cv_split *split, const cv_sampling *sampling, cv_error *err)
{
    loader->lanes = cv_arena_alloc(&loader->arena, loader->slice_count, sizeof(cv_lane *), err);
    if (!loader->lanes || !cv_order_create(&loader->order, split, sampling, &loader->arena, err))
        return false;
    for (int own = 0; sampling->by_file && own < loader->slice_count; own++) {
        loader->lanes[own] = cv_lane_create(&loader->order, loader->first_slice + own, err);
        if (!loader->lanes[own])
            return false;
    }
    for (cv_batch *batch = loader->ring; batch < loader->ring + RING; batch++) {
        batch->rows = cv_arena_alloc(&loader->arena, sampling->slices, sizeof(int64_t), err);
        batch->room = cv_sampling_max_rows(sampling, split);
        batch->keys = cv_arena_alloc(&loader->arena, loader->slice_count * batch->room, sizeof(uint64_t), err);
        for (int i = 0; i < CV_MAX_SOURCES; i++) {
            batch->values[i] = cv_arena_alloc(&loader->arena, loader->slice_count * batch->room,
                                              split->sources[i].floats * sizeof(float), err);
            if (!batch->rows || !batch->keys || !batch->values[i])
                return false;
        }
    }
    return true;
}

cv_loader *cv_loader_create(const cv_split *split, const cv_sampling *sampling, int first_slice, int slice_count,
                            cv_error *err)
{
    cv_loader *loader = cv_alloc(1, sizeof *loader, err);
    if (!loader)
        return NULL;
    loader->split = *split;
    loader->reader.split = &loader->split;
    loader->reader.access = sampling->only_goes_forward ? CV_READ_IN_ORDER : CV_READ_AT_RANDOM;
    loader->first_slice = first_slice;
    loader->slice_count = slice_count;

    pthread_mutex_init(&loader->lock, NULL);
    pthread_cond_init(&loader->changed, NULL);
    if (allocate(loader, &loader->split, sampling, err)) {
        int code = pthread_create(&loader->thread, NULL, read_ahead, loader);
        loader->has_thread = code == 0 || cv_fail(err, "cannot start the reading thread: %s", strerror(code));
    }
    if (loader->has_thread)
        return loader;
    cv_loader_free(loader);
    return NULL;
}

void cv_loader_free(cv_loader *loader)
{
    if (!loader)
        return;
    pthread_mutex_lock(&loader->lock);
    loader->is_closing = true;
    pthread_cond_broadcast(&loader->changed);
    pthread_mutex_unlock(&loader->lock);
    if (loader->has_thread)
        pthread_join(loader->thread, NULL);
    for (int own = 0; loader->lanes && own < loader->slice_count; own++)
        cv_lane_free(loader->lanes[own]);
    cv_reader_close(&loader->reader);
    pthread_cond_destroy(&loader->changed);
    pthread_mutex_destroy(&loader->lock);
    cv_arena_free(&loader->arena);
    free(loader);
}

size_t cv_loader_bytes(const cv_loader *loader)
{
    int64_t rows = RING * loader->ring->room * loader->slice_count, buffered = 0, floats = 0;
    for (int own = 0; own < loader->slice_count; own++)
        if (loader->lanes[own])
            buffered += cv_lane_capacity(loader->lanes[own]);
    for (int i = 0; i < CV_MAX_SOURCES; i++)
        floats += loader->split.sources[i].floats;

    /* The lanes share the samples, so their buffers never hold more than their share of them. */
    int64_t share = cv_ceil_div(loader->split.samples * loader->slice_count, loader->order.sampling.slices);
    return (rows + cv_min(buffered, share)) * floats * sizeof(float);
}

/* The caller holds the lock. */
static void stop_reading(cv_loader *loader)
{
    loader->end = 0;
    while (loader->is_reading)
        pthread_cond_wait(&loader->changed, &loader->lock);
}

void cv_loader_select(cv_loader *loader, const int64_t *rows, int64_t count)
{
    pthread_mutex_lock(&loader->lock);
    stop_reading(loader);
    loader->split.rows = rows;
    loader->split.samples = count;
    pthread_mutex_unlock(&loader->lock);
}

int64_t cv_loader_seek(cv_loader *loader, int64_t epoch, int64_t batch)
{
    pthread_mutex_lock(&loader->lock);
    stop_reading(loader);
    cv_order_set_epoch(&loader->order, epoch);
    loader->start = loader->taken = loader->made = batch;
    loader->end = loader->order.batches;
    loader->failure.status = CV_OK;
    pthread_cond_broadcast(&loader->changed);
    pthread_mutex_unlock(&loader->lock);
    return loader->order.batches;
}

const cv_batch *cv_loader_next(cv_loader *loader, cv_error *err)
{
    const cv_batch *batch = NULL;
    pthread_mutex_lock(&loader->lock);
    while (loader->made == loader->taken && loader->taken < loader->end && !loader->failure.status)
        pthread_cond_wait(&loader->changed, &loader->lock);
    if (loader->made > loader->taken)
        batch = &loader->ring[loader->taken++ % RING];
    else if (loader->failure.status)
        *err = loader->failure;
    else
        cv_fail(err, "the epoch has no more batches");
    pthread_mutex_unlock(&loader->lock);
    pthread_cond_broadcast(&loader->changed);
    return batch;
}

/* The last batch taken is still in the ring. */
void cv_loader_go_back(cv_loader *loader, int64_t batches)
{
    pthread_mutex_lock(&loader->lock);
    int64_t batch = loader->taken - batches;
    if (batches == 1)
        loader->taken = batch;
    pthread_mutex_unlock(&loader->lock);
    if (batches > 1)
        cv_loader_seek(loader, loader->order.epoch, batch);
}
