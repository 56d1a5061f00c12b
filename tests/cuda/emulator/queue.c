/* Streams and recordings, which are both lists of work. */
#include "cuda/emulator/queue.h"

#include "cuda/emulator/emulator.h"
#include "cuda/emulator/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct item {
    struct item *next;
    emulated_work *work;
    size_t bytes;
    _Alignas(16) char data[];
} item;

typedef struct {
    item *first, *last;
} item_list;

struct CUstream_st {
    item_list waiting;
    uint64_t queued, done; /* items, since it was made */
};

struct recording {
    item_list items;
};

enum { MOST_STREAMS = 8 };
static cudaStream_t streams[MOST_STREAMS];
static int stream_count;
static bool is_host_idle;

static cudaStream_t captured_stream;
static recording *capture;

static void append(item_list *list, emulated_work *work, const void *data, size_t bytes)
{
    item *added = zeroed(sizeof *added + bytes);
    added->work = work;
    added->bytes = bytes;
    memcpy(added->data, data, bytes);

    if (list->first)
        list->last->next = added;
    else
        list->first = added;
    list->last = added;
}

static void remove_first(item_list *list)
{
    item *first = list->first;
    list->first = first->next;
    free(first);
}

cudaStream_t create_stream(void)
{
    REQUIRE(stream_count < MOST_STREAMS);

    cudaStream_t stream = zeroed(sizeof *stream);
    streams[stream_count++] = stream;
    return stream;
}

void destroy_stream(cudaStream_t stream)
{
    bool can_finish = run_until(end_of(stream));
    REQUIRE(can_finish);

    for (int i = 0; i < stream_count; i++)
        if (streams[i] == stream)
            streams[i] = NULL;
    free(stream);
}

void enqueue(cudaStream_t stream, emulated_work *work, const void *data, size_t bytes)
{
    REQUIRE(stream); /* the legacy stream is not ordered with ours, and cannot be captured */

    lock_device();
    is_host_idle = false;
    if (stream == captured_stream) {
        append(&capture->items, work, data, bytes);
    } else {
        append(&stream->waiting, work, data, bytes);
        stream->queued++;
    }
    unlock_device();
}

stream_place end_of(cudaStream_t stream)
{
    return (stream_place){.stream = stream, .position = stream->queued};
}

bool is_reached(stream_place place)
{
    lock_device();
    bool is_there = !place.stream || place.stream->done >= place.position;
    unlock_device();
    return is_there;
}

static bool run_first(cudaStream_t stream)
{
    item *first = stream->waiting.first;
    if (!first->work(first->data))
        return false;

    remove_first(&stream->waiting);
    stream->done++;
    return true;
}

bool run_until(stream_place place)
{
    if (is_reached(place))
        return true; /* without the cost of opening the memory */

    open_memory();
    bool is_stuck = false;
    while (!is_stuck && !is_reached(place))
        is_stuck = !run_first(place.stream);
    close_memory();
    return !is_stuck;
}

void progress_if_idle(void)
{
    lock_device();
    for (int i = 0; is_host_idle && i < stream_count; i++)
        if (streams[i])
            run_until(end_of(streams[i]));
    is_host_idle = true;
    unlock_device();
}

bool are_all_streams_idle(void)
{
    for (int i = 0; i < stream_count; i++)
        if (streams[i] && !is_reached(end_of(streams[i])))
            return false;
    return true;
}

void begin_capture(cudaStream_t stream)
{
    REQUIRE(stream && !is_capturing());

    captured_stream = stream;
    capture = zeroed(sizeof *capture);
}

recording *end_capture(cudaStream_t stream)
{
    REQUIRE(stream == captured_stream);

    captured_stream = NULL;
    return capture;
}

bool is_capturing(void)
{
    return captured_stream != NULL;
}

recording *copy_recording(const recording *original)
{
    recording *copy = zeroed(sizeof *copy);
    for (const item *each = original->items.first; each; each = each->next)
        append(&copy->items, each->work, each->data, each->bytes);
    return copy;
}

void replay(const recording *recorded, cudaStream_t stream)
{
    for (const item *each = recorded->items.first; each; each = each->next)
        enqueue(stream, each->work, each->data, each->bytes);
}

void free_recording(recording *recorded)
{
    while (recorded->items.first)
        remove_first(&recorded->items);
    free(recorded);
}
