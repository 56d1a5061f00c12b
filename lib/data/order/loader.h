/* A loader prefetches a rank's slices of each batch, in a thread of its own. */
#ifndef CV_DATA_ORDER_LOADER_H
#define CV_DATA_ORDER_LOADER_H

#include "data/order/order.h"
#include "data/split/split.h"

typedef struct {
    /* Of the whole batch, over all ranks. */
    int64_t *rows; /* in each slice */
    int64_t samples;
    int signature;                   /* see data/split/signatures.h */
    cv_shape shapes[CV_MAX_SOURCES]; /* of each of its samples */

    /* Of this rank's slices. Row r of its slice number s is at s * room + r. With no room, they lie end to end. */
    int64_t room;
    float *values[CV_MAX_SOURCES];
    uint64_t *keys; /* for each sample's random draws */
    float *groups;  /* the number of each sample's, if the split has any */
} cv_batch;

typedef struct cv_loader cv_loader;

/* Reads `slice_count` slices from `first_slice` on, once it has been told where to seek. Borrows the split. */
cv_loader *cv_loader_create(const cv_split *split, const cv_sampling *sampling, int first_slice, int slice_count,
                            cv_error *err);
void cv_loader_free(cv_loader *loader);

/* The memory that its batches and shuffle buffers will fill. */
size_t cv_loader_bytes(const cv_loader *loader);

/* From the next seek on, the samples are these rows, which it borrows. Only under global sharding. */
void cv_loader_select(cv_loader *loader, const int64_t *rows, int64_t count);

/* From the next seek on, the sources whose bits are set need not be read. */
void cv_loader_skip(cv_loader *loader, uint64_t sources);

/* Goes to a batch of an epoch, both counted from 0, and returns how many batches the epoch has. */
int64_t cv_loader_seek(cv_loader *loader, int64_t epoch, int64_t batch);

/* Valid until the next call on the loader. */
const cv_batch *cv_loader_next(cv_loader *loader, cv_error *err);

/* Makes the last `batches` come again. */
void cv_loader_go_back(cv_loader *loader, int64_t batches);

#endif
