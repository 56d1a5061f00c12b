/* Launches, of which small neighbours are joined: moves side by side, and other kernels in a series. */
#include "device/cuda/queue/launch.h"
#include "device/cuda/queue/timing.h"
#include "device/cuda/status.h"

#include <assert.h>
#include <string.h>

/* Both are for one slice. */
enum { MOST_BLOCKS = 4096, MOST_BLOCKS_IN_A_SERIES = 4 };

static void launch_now(cv_cuda *gpu, cv_cuda_kernel kernel, int64_t blocks, int slices, const void *args)
{
    if (gpu->error.status)
        return;

    dim3 grid = {.x = (unsigned)cv_min(blocks, MOST_BLOCKS), .y = (unsigned)slices, .z = 1};
    dim3 block = {.x = CV_THREADS, .y = 1, .z = 1};
    void *arguments[] = {(void *)args};

    cv_cuda_start_clock(gpu);
    cv_cuda_check(gpu, cudaLaunchKernel(kernel.address, grid, block, arguments, 0, gpu->stream), "launch a kernel");
    cv_cuda_stop_clock(gpu, kernel.name);
}

/* Series. */

static void launch_series(cv_cuda *gpu)
{
    cv_held_launches *held = &gpu->held;
    if (held->series.used > 0)
        launch_now(gpu, *gpu->set->series_kernel, 1, held->series_slices, &held->series);
    held->series.used = 0;
}

/* -1 if a series cannot run it. */
static int place_in_series(const cv_cuda_kernel_set *set, cv_cuda_kernel kernel)
{
    for (int i = 0; set->kernels_in_series[i]; i++)
        if (set->kernels_in_series[i]->address == kernel.address)
            return i;
    return -1;
}

static void add_to_series(cv_cuda *gpu, int place, int slices, const void *args, size_t bytes)
{
    cv_series *series = &gpu->held.series;
    const cv_series_entry entry = {.kernel = place, .words = (int)cv_ceil_div((int64_t)bytes, sizeof(int64_t))};
    if (slices != gpu->held.series_slices || series->used + 1 + entry.words > CV_COUNT(series->words))
        launch_series(gpu);
    assert(1 + entry.words <= CV_COUNT(series->words));

    memcpy(&series->words[series->used], &entry, sizeof entry);
    memcpy(&series->words[series->used + 1], args, bytes);
    series->used += 1 + entry.words;
    gpu->held.series_slices = slices;
}

static void launch_or_hold(cv_cuda *gpu, cv_cuda_kernel kernel, int64_t blocks, int slices, const void *args,
                           size_t used_bytes)
{
    const int place = place_in_series(gpu->set, kernel);
    if (place >= 0 && blocks <= MOST_BLOCKS_IN_A_SERIES) {
        add_to_series(gpu, place, slices, args, used_bytes);
        return;
    }

    launch_series(gpu);
    launch_now(gpu, kernel, blocks, slices, args);
}

/* Moves. */

static bool overlap(const char *a, size_t a_bytes, const char *b, size_t b_bytes)
{
    return (uintptr_t)a < (uintptr_t)b + b_bytes && (uintptr_t)b < (uintptr_t)a + a_bytes;
}

static bool disturbs(const cv_move *writer, const cv_move *other)
{
    return overlap(writer->to, writer->bytes, other->to, other->bytes) ||
           overlap(writer->to, writer->bytes, other->from, other->bytes);
}

bool cv_can_move_beside(const cv_move *moves, int count, cv_move move)
{
    for (int i = 0; i < count; i++)
        if (disturbs(&move, &moves[i]) || disturbs(&moves[i], &move))
            return false;
    return true;
}

void cv_append_move(cv_move *moves, int *count, cv_move move)
{
    assert(move.bytes % sizeof(float) == 0);

    const int first_tile = *count == 0 ? 0 : moves[*count - 1].end_tile;
    move.end_tile = first_tile + (int)cv_ceil_div((int64_t)move.bytes, CV_MOVE_TILE_BYTES);
    moves[(*count)++] = move;
}

static void launch_moves(cv_cuda *gpu)
{
    cv_moves_args *held = &gpu->held.moves;
    if (held->count == 0)
        return;

    const size_t used_bytes = offsetof(cv_moves_args, moves) + held->count * sizeof(cv_move);
    launch_or_hold(gpu, cv_cuda_moves_kernel, held->moves[held->count - 1].end_tile, 1, held, used_bytes);
    held->count = 0;
}

void cv_cuda_move(cv_cuda *gpu, cv_move move)
{
    cv_moves_args *held = &gpu->held.moves;
    if (held->count == CV_MOST_MOVES || !cv_can_move_beside(held->moves, held->count, move))
        launch_moves(gpu);
    cv_append_move(held->moves, &held->count, move);
}

/* Any kernel. */

void cv_cuda_launch(cv_cuda *gpu, cv_cuda_kernel kernel, int64_t blocks, int slices, const void *args,
                    size_t used_bytes)
{
    assert(blocks >= 0 && slices >= 0);
    if (blocks == 0 || slices == 0)
        return;

    launch_moves(gpu);
    launch_or_hold(gpu, kernel, blocks, slices, args, used_bytes);
}

void cv_cuda_clear(cv_cuda *gpu, cv_place place, int slices, size_t bytes)
{
    const cv_clear_args args = {.place = place, .floats = bytes / sizeof(float)};
    cv_cuda_launch(gpu, cv_cuda_clear_kernel, cv_blocks_for((int64_t)args.floats), slices, &args, sizeof args);
}

void cv_cuda_launch_held(cv_cuda *gpu)
{
    launch_moves(gpu);
    launch_series(gpu);
}
