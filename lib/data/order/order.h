/* Which samples make up each slice of each batch. Any rank can work this out for all, from sizes and counters.
 *
 * Under global sharding, an epoch is one permutation of the samples, cut into batches, and each batch into slices.
 * Where samples differ in shape, data/order/mixed.h makes the batches.
 *
 * Under by_file it is a permutation of the files, which are dealt to the slices in turn. A slice's files, end to end,
 * are its *stream*, and it takes its share of each batch from there. Streams may run dry at different times. */
#ifndef CV_DATA_ORDER_ORDER_H
#define CV_DATA_ORDER_ORDER_H

#include "base/memory.h"
#include "data/order/mixed.h"
#include "data/split/split.h"

typedef struct {
    uint64_t seed;
    int64_t batch_size;
    int64_t shuffle_buffer; /* in samples, for each stream */
    int64_t limit;          /* on batches in an epoch; negative for none */
    int64_t kept_batches;   /* so many of the latest can come again without being read again; at least 1 always can */
    int slices;
    bool is_evaluation; /* its samples then have draws that no epoch of training has */
    bool shuffle;
    bool drop_last;
    bool by_file;
    bool keeps_order;       /* a change of shape ends a batch, so that no sample overtakes another */
    bool only_goes_forward; /* a promise that lets global sharding read its files front to back, as by_file does */
} cv_sampling;

/* For a sample's random draws. It follows the sample's row and the epoch, and not where in a batch the sample falls. */
uint64_t cv_sampling_key(const cv_sampling *sampling, int64_t epoch, int64_t row);

/* How many of a batch's `rows` a slice has, under global sharding. */
int64_t cv_slice_size(int64_t rows, int slice, int slices);

/* The most rows that a slice can have. */
int64_t cv_sampling_max_rows(const cv_sampling *sampling, const cv_split *split);

typedef struct {
    int64_t batches;
    int64_t small_batches; /* under half of the batch size; counted only under by_file */
} cv_epoch_size;

bool cv_sampling_measure(const cv_sampling *sampling, const cv_split *split, int64_t epoch, cv_epoch_size *size,
                         cv_error *err);

typedef struct {
    const cv_split *split;
    cv_sampling sampling;
    int64_t epoch;
    int64_t batches;

    /* For mixed shapes. */
    cv_mixed_epoch mixed;
    bool is_planned; /* `mixed` is of this epoch; whoever changes the split's samples clears this */

    /* For by_file. A generated split counts as one file. */
    int file_count;
    int *files;              /* in this epoch's order: stream s has those at s, s + slices, s + 2 slices, ... */
    int64_t *first_samples;  /* of each file, and then the total */
    int64_t *stream_lengths; /* in samples */
} cv_order;

/* Borrows the split. Set an epoch before asking about batches. */
bool cv_order_create(cv_order *order, const cv_split *split, const cv_sampling *sampling, cv_arena *arena,
                     cv_error *err);
void cv_order_set_epoch(cv_order *order, int64_t epoch);

/* How many rows a slice of a batch has. */
int64_t cv_order_rows(const cv_order *order, int64_t batch, int slice);

/* Of the samples of a batch. */
int cv_order_signature(const cv_order *order, int64_t batch);

/* Under global sharding: the sample in a row of a slice. */
int64_t cv_order_sample(const cv_order *order, int64_t batch, int slice, int64_t row);

#endif
