/* The prefetching thread fills a small ring, in which batch n is at n % ring_size:
 *
 *   ... | farthest - kept, ...: the caller may go back to these | farthest, ...: ready | made: being read | ... end
 */
#include "data/order/loader.h"

#include "base/common.h"
#include "data/order/stream.h"
#include "data/split/reader.h"
#include "data/split/signatures.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { PREFETCHED_BATCHES = 2 };

struct cv_loader {
    cv_arena arena;
    int first_slice;
    int slice_count;

    /* The thread uses these while `is_reading`, and the caller may change them only when it is not. */
    cv_split split; /* a copy, whose rows may be selected */
    cv_order order;
    cv_reader reader;               /* under global sharding */
    cv_stream **streams;            /* for each of the rank's slices; all NULL unless by_file */
    int64_t start;                  /* the batch that was sought */
    int64_t floats[CV_MAX_SOURCES]; /* in a sample of the batch that is being read */
    cv_batch *ring;
    int64_t kept, ring_size;

    pthread_t thread;
    bool has_thread;

    pthread_mutex_t lock; /* for all that follows */
    pthread_cond_t changed;
    int64_t taken;
    int64_t farthest; /* that `taken` has been since the seek */
    int64_t made;
    int64_t end;
    bool is_reading;
    bool is_closing;
    cv_error failure; /* of batch `made` */
};

/* Reads the rank's slice number `own`, of the epoch's batch `number`. */
static bool read_slice(cv_loader *loader, cv_batch *batch, int64_t number, int own, cv_error *err)
{
    const cv_order *order = &loader->order;
    int slice = loader->first_slice + own;
    cv_stream *stream = loader->streams[own];
    if (stream && number == loader->start && !cv_stream_seek(stream, number, err))
        return false;

    for (int64_t row = 0; row < batch->rows[slice]; row++) {
        int64_t at = own * batch->room + row;
        float *places[CV_MAX_SOURCES];
        for (int index = 0; index < CV_MAX_SOURCES; index++)
            places[index] = batch->values[index] + at * loader->floats[index];

        int64_t sample = 0;
        if (stream) {
            if (!cv_stream_next(stream, &sample, places, err))
                return false;
        } else {
            sample = cv_order_sample(order, number, slice, row);
            if (!cv_reader_read(&loader->reader, sample, places, err))
                return false;
        }
        batch->keys[at] = cv_sampling_key(&order->sampling, order->epoch, cv_split_row(&loader->split, sample));
        if (loader->split.groups)
            batch->groups[at] = (float)loader->split.groups[cv_split_row(&loader->split, sample)];
    }
    return true;
}

static void set_shapes(cv_loader *loader, cv_batch *batch, int signature)
{
    batch->signature = signature;
    for (int index = 0; index < CV_MAX_SOURCES; index++) {
        const cv_source *source = &loader->split.sources[index];
        if (!source->exists)
            continue;

        batch->shapes[index] = cv_signature_shape(&loader->split, signature, index);
        loader->floats[index] = cv_source_floats(source, batch->shapes[index]);
    }
}

static bool read_batch(cv_loader *loader, int64_t number, cv_error *err)
{
    cv_batch *batch = &loader->ring[number % loader->ring_size];
    set_shapes(loader, batch, cv_order_signature(&loader->order, number));

    batch->samples = 0;
    for (int slice = 0; slice < loader->order.sampling.slices; slice++) {
        batch->rows[slice] = cv_order_rows(&loader->order, number, slice);
        batch->samples += batch->rows[slice];
    }

    for (int own = 0; own < loader->slice_count; own++) {
        if (!read_slice(loader, batch, number, own, err))
            return false;
    }
    return true;
}

static bool has_failed(const cv_loader *loader)
{
    return loader->failure.status != CV_OK;
}

static bool can_read_another(const cv_loader *loader)
{
    int64_t held = loader->farthest - loader->kept;
    bool ring_has_room = loader->made < held + loader->ring_size;
    return ring_has_room && loader->made < loader->end && !has_failed(loader);
}

static void *prefetch(void *argument)
{
    cv_loader *loader = argument;
    pthread_mutex_lock(&loader->lock);
    while (!loader->is_closing) {
        if (!can_read_another(loader)) {
            pthread_cond_wait(&loader->changed, &loader->lock);
            continue;
        }

        int64_t number = loader->made;
        loader->is_reading = true;
        pthread_mutex_unlock(&loader->lock);

        cv_error err;
        bool ok = read_batch(loader, number, &err);

        pthread_mutex_lock(&loader->lock);
        loader->is_reading = false;
        if (ok)
            loader->made++;
        else
            loader->failure = err;
        pthread_cond_broadcast(&loader->changed);
    }
    pthread_mutex_unlock(&loader->lock);
    return NULL;
}

static bool create_streams(cv_loader *loader, cv_error *err)
{
    loader->streams = cv_arena_alloc(&loader->arena, loader->slice_count, sizeof(cv_stream *), err);
    if (!loader->streams)
        return false;
    if (!loader->order.sampling.by_file)
        return true;

    for (int own = 0; own < loader->slice_count; own++) {
        loader->streams[own] = cv_stream_create(&loader->order, loader->first_slice + own, err);
        if (!loader->streams[own])
            return false;
    }
    return true;
}

static bool allocate_batch(cv_loader *loader, cv_batch *batch, cv_error *err)
{
    const cv_sampling *sampling = &loader->order.sampling;
    batch->room = cv_sampling_max_rows(sampling, &loader->split);
    int64_t rows = loader->slice_count * batch->room;

    batch->rows = cv_arena_alloc(&loader->arena, sampling->slices, sizeof(int64_t), err);
    batch->keys = cv_arena_alloc(&loader->arena, rows, sizeof(uint64_t), err);
    batch->groups = cv_arena_alloc(&loader->arena, rows, sizeof(float), err);
    if (!batch->rows || !batch->keys || !batch->groups)
        return false;

    for (int index = 0; index < CV_MAX_SOURCES; index++) {
        size_t sample_bytes = loader->split.sources[index].floats * sizeof(float);
        batch->values[index] = cv_arena_alloc(&loader->arena, rows, sample_bytes, err);
        if (!batch->values[index])
            return false;
    }
    return true;
}

static bool start(cv_loader *loader, const cv_sampling *sampling, cv_error *err)
{
    if (!cv_order_create(&loader->order, &loader->split, sampling, &loader->arena, err))
        return false;
    if (!create_streams(loader, err))
        return false;

    loader->kept = cv_max(1, sampling->kept_batches);
    loader->ring_size = loader->kept + PREFETCHED_BATCHES;
    loader->ring = cv_arena_alloc(&loader->arena, loader->ring_size, sizeof(cv_batch), err);
    if (!loader->ring)
        return false;
    for (int i = 0; i < loader->ring_size; i++) {
        if (!allocate_batch(loader, &loader->ring[i], err))
            return false;
    }

    int code = pthread_create(&loader->thread, NULL, prefetch, loader);
    if (code != 0)
        return cv_fail(err, "cannot start the reading thread: %s", strerror(code));
    loader->has_thread = true;
    return true;
}

cv_loader *cv_loader_create(const cv_split *split, const cv_sampling *sampling, int first_slice, int slice_count,
                            cv_error *err)
{
    cv_loader *loader = cv_alloc(1, sizeof *loader, err);
    if (!loader)
        return NULL;

    loader->first_slice = first_slice;
    loader->slice_count = slice_count;
    loader->split = *split;
    loader->reader.split = &loader->split;
    loader->reader.access = sampling->only_goes_forward ? CV_READ_IN_ORDER : CV_READ_AT_RANDOM;
    pthread_mutex_init(&loader->lock, NULL);
    pthread_cond_init(&loader->changed, NULL);

    if (!start(loader, sampling, err)) {
        cv_loader_free(loader);
        return NULL;
    }
    return loader;
}

static void end_thread(cv_loader *loader)
{
    pthread_mutex_lock(&loader->lock);
    loader->is_closing = true;
    pthread_cond_broadcast(&loader->changed);
    pthread_mutex_unlock(&loader->lock);
    pthread_join(loader->thread, NULL);
}

void cv_loader_free(cv_loader *loader)
{
    if (!loader)
        return;
    if (loader->has_thread)
        end_thread(loader);

    if (loader->streams) {
        for (int own = 0; own < loader->slice_count; own++)
            cv_stream_free(loader->streams[own]);
    }
    cv_reader_close(&loader->reader);
    pthread_cond_destroy(&loader->changed);
    pthread_mutex_destroy(&loader->lock);
    cv_arena_free(&loader->arena);
    free(loader);
}

size_t cv_loader_bytes(const cv_loader *loader)
{
    int64_t ring_rows = loader->ring_size * loader->ring[0].room * loader->slice_count;

    int64_t capacity = 0;
    for (int own = 0; own < loader->slice_count; own++) {
        if (loader->streams[own])
            capacity += cv_stream_capacity(loader->streams[own]);
    }

    /* The streams share the samples, so their buffers never hold more than their share of them. */
    int64_t share = cv_ceil_div(loader->split.samples * loader->slice_count, loader->order.sampling.slices);
    int64_t buffered_rows = cv_min(capacity, share);

    return (ring_rows + buffered_rows) * cv_split_sample_floats(&loader->split) * sizeof(float);
}

/* The caller holds the lock. The thread stays idle until `end` is set again. */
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
    loader->order.is_planned = false;
    pthread_mutex_unlock(&loader->lock);
}

void cv_loader_skip(cv_loader *loader, uint64_t sources)
{
    pthread_mutex_lock(&loader->lock);
    stop_reading(loader);
    loader->split.skipped_sources = sources;
    pthread_mutex_unlock(&loader->lock);
}

static void set_epoch(cv_loader *loader, int64_t epoch)
{
    const cv_sampling *sampling = &loader->order.sampling;
    cv_split *split = &loader->split;
    split->is_shifted = split->sources[CV_X].cut.has_random_offset && !sampling->is_evaluation;
    split->offsets = (cv_random){.seed = sampling->seed, .purpose = CV_RANDOM_WINDOW_OFFSET, .epoch = epoch};

    cv_order_set_epoch(&loader->order, epoch);
}

int64_t cv_loader_seek(cv_loader *loader, int64_t epoch, int64_t batch)
{
    pthread_mutex_lock(&loader->lock);
    stop_reading(loader);

    set_epoch(loader, epoch);
    loader->start = batch;
    loader->taken = batch;
    loader->farthest = batch;
    loader->made = batch;
    loader->end = loader->order.batches;
    loader->failure.status = CV_OK;

    pthread_cond_broadcast(&loader->changed);
    pthread_mutex_unlock(&loader->lock);
    return loader->order.batches;
}

const cv_batch *cv_loader_next(cv_loader *loader, cv_error *err)
{
    pthread_mutex_lock(&loader->lock);
    while (loader->made == loader->taken && loader->taken < loader->end && !has_failed(loader))
        pthread_cond_wait(&loader->changed, &loader->lock);

    /* The batches that were read before a failure come first. */
    const cv_batch *batch = NULL;
    if (loader->made > loader->taken) {
        batch = &loader->ring[loader->taken % loader->ring_size];
        loader->taken++;
        loader->farthest = cv_max(loader->farthest, loader->taken);
    } else if (has_failed(loader)) {
        *err = loader->failure;
    } else {
        cv_fail(err, "the epoch has no more batches");
    }

    pthread_mutex_unlock(&loader->lock);
    pthread_cond_broadcast(&loader->changed);
    return batch;
}

void cv_loader_go_back(cv_loader *loader, int64_t batches)
{
    /* The last few that were taken are still in the ring. Earlier ones must be read again. */
    pthread_mutex_lock(&loader->lock);
    int64_t batch = loader->taken - batches;
    bool is_kept = batch >= loader->farthest - loader->kept;
    if (is_kept)
        loader->taken = batch;
    pthread_mutex_unlock(&loader->lock);

    if (!is_kept)
        cv_loader_seek(loader, loader->order.epoch, batch);
}
