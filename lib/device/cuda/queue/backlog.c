#include "device/cuda/queue/backlog.h"
#include "device/cuda/queue/graphs.h"
#include "device/cuda/queue/launch.h"
#include "device/cuda/queue/uploads.h"
#include "device/cuda/status.h"

#include <stdlib.h>
#include <string.h>

/* Its data follows it. */
typedef struct {
    cv_cuda_command *command;
    size_t bytes; /* of the data, rounded up to keep the next entry aligned */
} entry;

static bool make_room(cv_cuda *gpu, size_t more_bytes)
{
    cv_backlog *backlog = &gpu->backlog;
    if (backlog->bytes + more_bytes <= backlog->room)
        return true;

    const size_t room = 2 * (backlog->bytes + more_bytes);
    char *larger = realloc(backlog->commands, room);
    if (!larger)
        return cv_fail(&gpu->error, "out of memory");
    backlog->commands = larger;
    backlog->room = room;
    return true;
}

void cv_cuda_defer(cv_cuda *gpu, cv_cuda_command *command, const void *data, size_t bytes)
{
    cv_backlog *backlog = &gpu->backlog;
    const entry added = {.command = command, .bytes = cv_round_up((int64_t)bytes, sizeof(entry))};
    if (gpu->error.status || !make_room(gpu, sizeof added + added.bytes))
        return;

    char *end = backlog->commands + backlog->bytes;
    memcpy(end, &added, sizeof added);
    memcpy(end + sizeof added, data, bytes);
    memset(end + sizeof added + bytes, 0, added.bytes - bytes);
    backlog->bytes += sizeof added + added.bytes;
}

void cv_cuda_defer_upload(cv_cuda *gpu, void *to, const void *from, size_t bytes, bool may_overtake)
{
    if (gpu->backlog.bytes > 0 && !may_overtake)
        cv_cuda_flush(gpu);

    size_t done = 0;
    while (done < bytes && !gpu->error.status) {
        const size_t piece = cv_min((int64_t)(bytes - done), CV_MOST_PIECE_BYTES);
        if (cv_cuda_pack(gpu, (char *)to + done, (const char *)from + done, piece))
            done += piece;
        else
            cv_cuda_flush(gpu);
    }
}

static void launch_commands(cv_cuda *gpu)
{
    const cv_backlog *backlog = &gpu->backlog;
    size_t offset = 0;
    while (offset < backlog->bytes && !gpu->error.status) {
        const entry *next = (const entry *)(backlog->commands + offset);
        next->command(gpu, next + 1);
        offset += sizeof *next + next->bytes;
    }
    cv_cuda_launch_held(gpu);
}

static void unpack_and_launch_commands(cv_cuda *gpu)
{
    cv_cuda_unpack(gpu);
    launch_commands(gpu);
}

void cv_cuda_flush(cv_cuda *gpu)
{
    cv_backlog *backlog = &gpu->backlog;
    if (gpu->error.status)
        return;

    const bool has_upload = cv_cuda_send_upload(gpu);
    void (*launch)(cv_cuda * gpu) = has_upload ? unpack_and_launch_commands : launch_commands;

    /* Kernels that are timed are waited for one by one. */
    if (backlog->is_worth_a_graph && gpu->settings.uses_graphs && !gpu->base.kernel_times) {
        const cv_hash key = cv_hash_add((cv_hash){.low = has_upload}, backlog->commands, backlog->bytes);
        cv_cuda_launch_by_key(gpu, key, launch);
    } else {
        launch(gpu);
    }

    backlog->bytes = 0;
    backlog->is_worth_a_graph = false;
}

static bool wait_for_stream(cv_cuda *gpu, cudaStream_t stream)
{
    if (!cv_cuda_record(gpu, gpu->finished, stream))
        return false;
    return cv_cuda_wait(gpu, gpu->finished);
}

bool cv_cuda_finish(cv_cuda *gpu)
{
    cv_cuda_flush(gpu);
    if (gpu->error.status)
        return false;

    if (gpu->has_side_work && !wait_for_stream(gpu, gpu->side_stream))
        return false;
    return wait_for_stream(gpu, gpu->main_stream);
}
