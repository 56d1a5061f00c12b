/* An upload is a header, the pieces' bytes, and then the list of moves that takes them from the inbox to their places.
 */
#include "device/cuda/queue/uploads.h"
#include "device/cuda/queue/launch.h"
#include "device/cuda/status.h"

#include <assert.h>
#include <string.h>

enum {
    PIECE_ALIGNMENT = 16,
    LARGE_UPLOAD_BYTES = 1 << 20, /* worth three more calls, to travel while the last batch is computed */
};

_Static_assert(sizeof(cv_upload_header) % PIECE_ALIGNMENT == 0, "the first piece follows the header");
_Static_assert(sizeof(cv_upload_header) + CV_MOST_PIECE_BYTES + CV_MOST_PIECES * sizeof(cv_move) <= CV_UPLOAD_BYTES,
               "the list has room");

static bool open_pinned_buffer(cv_cuda *gpu, cv_pinned_buffer *buffer)
{
    if (!cv_cuda_check(gpu, cudaMalloc((void **)&buffer->landing, CV_UPLOAD_BYTES), "allocate"))
        return false;
    if (!cv_cuda_check(gpu, cudaMallocHost((void **)&buffer->host, CV_UPLOAD_BYTES), "pin memory"))
        return false;
    return cv_cuda_create_event(gpu, &buffer->consumed);
}

bool cv_cuda_open_uploads(cv_cuda *gpu)
{
    cv_uploads *uploads = &gpu->uploads;
    if (!cv_cuda_check(gpu, cudaStreamCreateWithFlags(&uploads->stream, cudaStreamNonBlocking), "make a stream"))
        return false;
    if (!cv_cuda_create_event(gpu, &uploads->arrived))
        return false;

    for (int i = 0; i < CV_COUNT(uploads->buffers); i++)
        if (!open_pinned_buffer(gpu, &uploads->buffers[i]))
            return false;
    return cv_cuda_check(gpu, cudaMalloc((void **)&uploads->inbox, CV_UPLOAD_BYTES), "allocate");
}

void cv_cuda_close_uploads(cv_cuda *gpu)
{
    cv_uploads *uploads = &gpu->uploads;
    for (int i = 0; i < CV_COUNT(uploads->buffers); i++) {
        cudaFree(uploads->buffers[i].landing);
        cudaFreeHost(uploads->buffers[i].host);
        cudaEventDestroy(uploads->buffers[i].consumed);
    }

    cudaFree(uploads->inbox);
    cudaEventDestroy(uploads->arrived);
    cudaStreamDestroy(uploads->stream);
}

/* The other buffer had the upload before last, so this waits only if the host is that far ahead. */
static bool begin_upload(cv_cuda *gpu)
{
    cv_uploads *uploads = &gpu->uploads;
    uploads->current = 1 - uploads->current;
    return cv_cuda_wait(gpu, uploads->buffers[uploads->current].consumed);
}

bool cv_cuda_pack(cv_cuda *gpu, void *to, const void *from, size_t bytes)
{
    assert(bytes > 0 && bytes <= CV_MOST_PIECE_BYTES);
    cv_uploads *uploads = &gpu->uploads;
    const size_t offset = sizeof(cv_upload_header) + uploads->used_bytes;
    const cv_move piece = {.to = to, .from = uploads->inbox + offset, .bytes = bytes, .kind = CV_COPY};

    bool has_room = uploads->piece_count < CV_MOST_PIECES && uploads->used_bytes + bytes <= CV_MOST_PIECE_BYTES;
    if (!has_room || !cv_can_move_beside(uploads->pieces, uploads->piece_count, piece))
        return false;
    if (uploads->piece_count == 0 && !begin_upload(gpu))
        return false;

    memcpy(uploads->buffers[uploads->current].host + offset, from, bytes);
    cv_append_move(uploads->pieces, &uploads->piece_count, piece);
    uploads->used_bytes += cv_round_up((int64_t)bytes, PIECE_ALIGNMENT);
    return true;
}

static void copy_to_inbox(cv_cuda *gpu, const cv_pinned_buffer *buffer, size_t bytes)
{
    cv_uploads *uploads = &gpu->uploads;
    if (bytes < LARGE_UPLOAD_BYTES) {
        cv_cuda_check(gpu, cudaMemcpyAsync(uploads->inbox, buffer->host, bytes, cudaMemcpyHostToDevice, gpu->stream),
                      "upload");
        return;
    }

    cv_cuda_check(gpu, cudaMemcpyAsync(buffer->landing, buffer->host, bytes, cudaMemcpyHostToDevice, uploads->stream),
                  "upload");
    cv_cuda_order_streams(gpu, uploads->stream, gpu->stream, uploads->arrived);
    cv_cuda_check(gpu, cudaMemcpyAsync(uploads->inbox, buffer->landing, bytes, cudaMemcpyDeviceToDevice, gpu->stream),
                  "copy");
}

bool cv_cuda_send_upload(cv_cuda *gpu)
{
    cv_uploads *uploads = &gpu->uploads;
    if (uploads->piece_count == 0)
        return false;

    const cv_pinned_buffer *buffer = &uploads->buffers[uploads->current];
    const size_t list_offset = sizeof(cv_upload_header) + uploads->used_bytes;
    const size_t list_bytes = uploads->piece_count * sizeof(cv_move);
    const cv_upload_header header = {.moves = (cv_move *)(uploads->inbox + list_offset), .count = uploads->piece_count};
    memcpy(buffer->host, &header, sizeof header);
    memcpy(buffer->host + list_offset, uploads->pieces, list_bytes);

    copy_to_inbox(gpu, buffer, list_offset + list_bytes);
    cv_cuda_record(gpu, buffer->consumed, gpu->stream);

    uploads->piece_count = 0;
    uploads->used_bytes = 0;
    return true;
}

void cv_cuda_unpack(cv_cuda *gpu)
{
    const cv_upload_header *header = (const cv_upload_header *)gpu->uploads.inbox;
    cv_cuda_launch(gpu, cv_cuda_unpack_kernel, 2 * (int64_t)gpu->multiprocessors, 1, &header, sizeof header);
}
