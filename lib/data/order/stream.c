/* A stream reads its files front to back. When shuffling, samples wait in a buffer: each draw takes a random one, and
 * the next to arrive from the files takes its place. Which sample is where depends on counters alone, so seeking
 * replays the draws without reading, and then reads just those that are in the buffer. */
#include "data/order/stream.h"

#include "base/common.h"
#include "data/split/reader.h"
#include "math/random.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    int64_t sample;
    int64_t arrival; /* how many arrived before it */
    int64_t cell;    /* where its values are; they stay there when the entry moves */
} buffer_entry;

struct cv_stream {
    const cv_order *order;
    int slice;
    cv_reader reader;

    /* Where the next sample arrives from. */
    int position; /* in the order's files */
    int64_t next_in_file;
    int64_t arrived;

    /* The shuffle buffer. Its capacity is 0 when not shuffling. */
    int64_t capacity;
    int64_t filled;
    int64_t draws;
    buffer_entry *buffer;
    buffer_entry *by_arrival;     /* scratch space for seeking */
    float *cells[CV_MAX_SOURCES]; /* of each source */

    cv_arena arena;
};

static bool allocate_buffer(cv_stream *stream, cv_error *err)
{
    stream->buffer = cv_arena_alloc(&stream->arena, stream->capacity, sizeof(buffer_entry), err);
    stream->by_arrival = cv_arena_alloc(&stream->arena, stream->capacity, sizeof(buffer_entry), err);
    if (!stream->buffer || !stream->by_arrival)
        return false;

    for (int index = 0; index < CV_MAX_SOURCES; index++) {
        size_t cell_bytes = stream->order->split->sources[index].floats * sizeof(float);
        stream->cells[index] = cv_arena_alloc(&stream->arena, stream->capacity, cell_bytes, err);
        if (!stream->cells[index])
            return false;
    }
    return true;
}

cv_stream *cv_stream_create(const cv_order *order, int slice, cv_error *err)
{
    cv_stream *stream = cv_alloc(1, sizeof *stream, err);
    if (!stream)
        return NULL;

    stream->order = order;
    stream->slice = slice;
    stream->reader = (cv_reader){.split = order->split, .access = CV_READ_IN_ORDER};
    if (order->sampling.shuffle)
        stream->capacity = cv_min(order->sampling.shuffle_buffer, order->split->samples);

    if (!allocate_buffer(stream, err)) {
        cv_error_append(err, "; lower data.shuffle_buffer");
        cv_stream_free(stream);
        return NULL;
    }
    return stream;
}

void cv_stream_free(cv_stream *stream)
{
    if (!stream)
        return;
    cv_reader_close(&stream->reader);
    cv_arena_free(&stream->arena);
    free(stream);
}

int64_t cv_stream_capacity(const cv_stream *stream)
{
    return stream->capacity;
}

static bool has_more(const cv_stream *stream)
{
    return stream->arrived < stream->order->stream_lengths[stream->slice];
}

/* The next sample in the files, of which there must be one. This does not read it. */
static int64_t advance(cv_stream *stream)
{
    const cv_order *order = stream->order;
    for (;;) {
        int file = order->files[stream->position];
        int64_t sample = order->first_samples[file] + stream->next_in_file;
        if (sample < order->first_samples[file + 1]) {
            stream->next_in_file++;
            stream->arrived++;
            return sample;
        }

        stream->position += order->sampling.slices;
        stream->next_in_file = 0;
    }
}

static buffer_entry arrive(cv_stream *stream, int64_t cell)
{
    buffer_entry entry = {.arrival = stream->arrived, .cell = cell};
    entry.sample = advance(stream);
    return entry;
}

typedef struct {
    buffer_entry taken;
    const buffer_entry *successor; /* that has its cell next, and has not been read; NULL if the files are used up */
} buffer_draw;

static buffer_draw draw(cv_stream *stream)
{
    cv_random key = {
        .seed = stream->order->sampling.seed,
        .purpose = CV_RANDOM_SHUFFLE_BUFFER,
        .epoch = stream->order->epoch,
        .stream = stream->slice,
    };
    buffer_entry *entry = &stream->buffer[cv_random_below(&key, stream->draws, stream->filled)];
    stream->draws++;

    buffer_draw result = {.taken = *entry};
    if (has_more(stream)) {
        *entry = arrive(stream, result.taken.cell);
        result.successor = entry;
    } else {
        stream->filled--;
        *entry = stream->buffer[stream->filled];
    }
    return result;
}

static float *values_of(const cv_stream *stream, const buffer_entry *entry, int index)
{
    return stream->cells[index] + entry->cell * stream->order->split->sources[index].floats;
}

static bool read_into_cell(cv_stream *stream, const buffer_entry *entry, cv_error *err)
{
    float *places[CV_MAX_SOURCES];
    for (int index = 0; index < CV_MAX_SOURCES; index++)
        places[index] = values_of(stream, entry, index);
    return cv_reader_read(&stream->reader, entry->sample, places, err);
}

static int compare_arrivals(const void *a, const void *b)
{
    const buffer_entry *left = a;
    const buffer_entry *right = b;
    return (left->arrival > right->arrival) - (left->arrival < right->arrival);
}

/* In order of arrival, so that the files are still read front to back. */
static bool read_whole_buffer(cv_stream *stream, cv_error *err)
{
    memcpy(stream->by_arrival, stream->buffer, stream->filled * sizeof(buffer_entry));
    qsort(stream->by_arrival, stream->filled, sizeof(buffer_entry), compare_arrivals);

    for (int64_t i = 0; i < stream->filled; i++) {
        if (!read_into_cell(stream, &stream->by_arrival[i], err))
            return false;
    }
    return true;
}

static void rewind_to_start(cv_stream *stream)
{
    stream->position = stream->slice;
    stream->next_in_file = 0;
    stream->arrived = 0;
    stream->draws = 0;

    stream->filled = 0;
    while (stream->filled < stream->capacity && has_more(stream)) {
        stream->buffer[stream->filled] = arrive(stream, stream->filled);
        stream->filled++;
    }
}

static void skip_samples(cv_stream *stream, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        if (stream->capacity > 0)
            draw(stream);
        else
            advance(stream);
    }
}

bool cv_stream_seek(cv_stream *stream, int64_t batch, cv_error *err)
{
    rewind_to_start(stream);
    for (int64_t earlier = 0; earlier < batch; earlier++)
        skip_samples(stream, cv_order_rows(stream->order, earlier, stream->slice));
    return read_whole_buffer(stream, err);
}

bool cv_stream_next(cv_stream *stream, int64_t *sample, float *const places[CV_MAX_SOURCES], cv_error *err)
{
    if (stream->capacity == 0) {
        *sample = advance(stream);
        return cv_reader_read(&stream->reader, *sample, places, err);
    }

    buffer_draw drawn = draw(stream);
    *sample = drawn.taken.sample;
    for (int index = 0; index < CV_MAX_SOURCES; index++) {
        size_t bytes = stream->order->split->sources[index].floats * sizeof(float);
        memcpy(places[index], values_of(stream, &drawn.taken, index), bytes);
    }

    if (!drawn.successor)
        return true;
    return read_into_cell(stream, drawn.successor, err);
}
