/* A lane streams its files front to back. When shuffling, rows wait in a buffer: each draw takes a random one, and the
 * stream's next row takes its place. Which row is where depends on counters alone, so seeking replays the draws
 * without the rows, and then reads just those that are in the buffer. */
#include "data/internal.h"
#include "math/random.h"

typedef struct {
    int64_t sample, arrival;
    int64_t room; /* where its values are kept */
} waiting;

struct cv_lane {
    const cv_order *order;
    cv_reader reader;
    int slice;
    int position;     /* in the order's files */
    int64_t next_row; /* in that file */
    int64_t arrived, drawn;
    int64_t capacity, filled;
    waiting *buffer, *by_arrival;
    float *values[CV_MAX_SOURCES];
    cv_arena arena;
};

cv_lane *cv_lane_create(const cv_order *order, int slice, cv_error *err)
{
    cv_lane *lane = cv_alloc(1, sizeof *lane, err);
    if (!lane)
        return NULL;
    lane->order = order;
    lane->slice = slice;
    lane->reader.split = order->split;
    lane->reader.access = CV_READ_IN_ORDER;
    lane->capacity = order->sampling.shuffle ? cv_min(order->sampling.shuffle_buffer, order->split->samples) : 0;
    lane->buffer = cv_arena_alloc(&lane->arena, lane->capacity, sizeof(waiting), err);
    lane->by_arrival = cv_arena_alloc(&lane->arena, lane->capacity, sizeof(waiting), err);
    bool ok = lane->buffer && lane->by_arrival;
    for (int i = 0; ok && i < CV_MAX_SOURCES; i++)
        ok = (lane->values[i] = cv_arena_alloc(&lane->arena, lane->capacity,
                                               order->split->sources[i].floats * sizeof(float), err)) != NULL;
    if (ok)
        return lane;
    cv_error_append(err, "; lower data.shuffle_buffer");
    cv_lane_free(lane);
    return NULL;
}

void cv_lane_free(cv_lane *lane)
{
    if (!lane)
        return;
    cv_reader_close(&lane->reader);
    cv_arena_free(&lane->arena);
    free(lane);
}

int64_t cv_lane_capacity(const cv_lane *lane)
{
    return lane->capacity;
}

static bool has_more(const cv_lane *lane)
{
    return lane->arrived < lane->order->lane_lengths[lane->slice];
}

static waiting arrive(cv_lane *lane, int64_t room)
{
    const cv_order *order = lane->order;
    for (;; lane->position += order->sampling.slices, lane->next_row = 0) {
        const int64_t *bounds = &order->first_samples[order->files[lane->position]];
        if (bounds[0] + lane->next_row < bounds[1])
            return (waiting){bounds[0] + lane->next_row++, lane->arrived++, room};
    }
}

/* Takes a row out of the buffer. If the stream has another, that gets the same room, and `*refill` points to it. */
static waiting draw(cv_lane *lane, const waiting **refill)
{
    const cv_order *order = lane->order;
    *refill = NULL;
    if (!lane->capacity)
        return arrive(lane, 0);
    cv_random key = {order->sampling.seed, CV_RANDOM_SHUFFLE_BUFFER, order->epoch, .stream = lane->slice};
    waiting *place = &lane->buffer[cv_random_below(&key, lane->drawn++, lane->filled)], taken = *place;
    if (has_more(lane))
        *refill = place;
    *place = *refill ? arrive(lane, taken.room) : lane->buffer[--lane->filled];
    return taken;
}

static float *room_of(const cv_lane *lane, int source, const waiting *row)
{
    return lane->values[source] + row->room * lane->order->split->sources[source].floats;
}

static bool load(cv_lane *lane, const waiting *row, cv_error *err)
{
    float *places[CV_MAX_SOURCES];
    for (int i = 0; i < CV_MAX_SOURCES; i++)
        places[i] = room_of(lane, i, row);
    return cv_reader_read(&lane->reader, row->sample, places, err);
}

static int compare_arrivals(const void *a, const void *b)
{
    return ((const waiting *)a)->arrival < ((const waiting *)b)->arrival ? -1 : 1;
}

bool cv_lane_seek(cv_lane *lane, int64_t batch, cv_error *err)
{
    lane->position = lane->slice;
    lane->next_row = lane->arrived = lane->drawn = 0;
    for (lane->filled = 0; lane->filled < lane->capacity && has_more(lane); lane->filled++)
        lane->buffer[lane->filled] = arrive(lane, lane->filled);
    const waiting *refill;
    for (int64_t past = 0; past < batch; past++)
        for (int64_t rows = cv_order_rows(lane->order, past, lane->slice); rows > 0; rows--)
            draw(lane, &refill);
    memcpy(lane->by_arrival, lane->buffer, lane->filled * sizeof(waiting));
    qsort(lane->by_arrival, lane->filled, sizeof(waiting), compare_arrivals);
    for (int64_t i = 0; i < lane->filled; i++)
        if (!load(lane, &lane->by_arrival[i], err))
            return false;
    return true;
}

bool cv_lane_next(cv_lane *lane, int64_t *sample, float *const places[CV_MAX_SOURCES], cv_error *err)
{
    const waiting *refill;
    waiting row = draw(lane, &refill);
    *sample = row.sample;
    if (!lane->capacity)
        return cv_reader_read(&lane->reader, row.sample, places, err);
    for (int source = 0; source < CV_MAX_SOURCES; source++)
        memcpy(places[source], room_of(lane, source, &row), lane->order->split->sources[source].floats * sizeof(float));
    return !refill || load(lane, refill, err);
}
