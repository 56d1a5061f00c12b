/* All that the host has for the device is packed into one pinned buffer, and goes up in one copy. A kernel then unpacks
 * it. That kernel reads its list of pieces from the upload, so the same graph serves any. */
#ifndef CV_DEVICE_CUDA_QUEUE_UPLOADS_H
#define CV_DEVICE_CUDA_QUEUE_UPLOADS_H

#include "device/cuda/state.h"

enum {
    CV_UPLOAD_BYTES = 32 << 20,
    CV_MOST_PIECE_BYTES = CV_UPLOAD_BYTES - (64 << 10), /* which leaves room for the list */
};

bool cv_cuda_open_uploads(cv_cuda *gpu);
void cv_cuda_close_uploads(cv_cuda *gpu);

/* False if the piece must wait for the next upload. */
bool cv_cuda_pack(cv_cuda *gpu, void *to, const void *from, size_t bytes);
/* Queues the copy of what is packed, and says whether there was any. */
bool cv_cuda_send_upload(cv_cuda *gpu);
void cv_cuda_unpack(cv_cuda *gpu);

#endif
