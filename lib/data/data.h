/* Splits of samples from files or generators, the order in which they are visited, and batches read ahead. */
#ifndef CV_DATA_H
#define CV_DATA_H

#include "io/io.h"
#include "spec/spec.h"

#include <jansson.h>

typedef enum { CV_TRAIN, CV_VAL, CV_TEST, CV_SPLIT_COUNT } cv_split_id;
extern const char *const cv_split_names[CV_SPLIT_COUNT];

typedef enum { CV_X, CV_Y, CV_SIDES } cv_side;

/* The x or the y of a split. */
typedef struct {
    bool exists, is_complex;
    cv_shape shape;
    int64_t floats; /* in a sample */
    const char *key;
    int file_count;
    const char **paths;
    int64_t *first_rows; /* of each file, with the files end to end, and then the total */
} cv_source;

typedef struct {
    const char *name;
    const cv_node *spec;
    int64_t samples;
    const int64_t *rows; /* for a part of another split: the row of each sample, ascending */
    cv_source sources[CV_SIDES];
    const struct cv_task_def *task; /* if generated */
    const cv_node *task_args;
    const char *fingerprint;
    int64_t classes, ignored_label; /* if classes > 0, each y is checked as it is read */
} cv_split;

/* Replaces each split of the spec's `data` by its checked, long form. */
bool cv_data_resolve(cv_arena *arena, cv_node *data, cv_error *err);
/* Looks at the files of the splits whose bits are set in `wanted`, and lists what they hold. One process does this
 * and hands the catalogue on, so that a rank opens only the files that it reads. */
json_t *cv_data_catalogue(const cv_node *data, unsigned wanted, cv_error *err);
/* Borrows `data` and the catalogue. A split that the catalogue lacks has no name. */
bool cv_data_open(cv_split splits[CV_SPLIT_COUNT], const cv_node *data, const json_t *catalogue, cv_arena *arena,
                  cv_error *err);
/* Reads all the labels now, unless there are too many; they are checked again as they are used. */
bool cv_split_check_labels(const cv_split *split, cv_error *err);

typedef struct {
    uint64_t seed;
    int64_t batch_size, shuffle_buffer;
    int64_t limit; /* on batches in an epoch; negative for none */
    int slices;
    bool shuffle, drop_last, by_file;
} cv_sampling;

/* The most rows that a slice can have. */
int64_t cv_sampling_max_rows(const cv_sampling *sampling, const cv_split *split);
typedef struct {
    int64_t batches, small_batches; /* small: under half of the batch size */
} cv_epoch_size;
bool cv_sampling_measure(const cv_sampling *sampling, const cv_split *split, int64_t epoch, cv_epoch_size *size,
                         cv_error *err);

typedef struct {
    int64_t *rows; /* in each slice, of every rank */
    int64_t samples;
    float *values[CV_SIDES]; /* this rank's slices, each with room for the most rows */
} cv_batch;

typedef struct cv_loader cv_loader;
/* Reads `slice_count` slices from `first_slice` on, in a thread of its own. Borrows the split. */
cv_loader *cv_loader_create(const cv_split *split, const cv_sampling *sampling, int first_slice, int slice_count,
                            cv_error *err);
void cv_loader_free(cv_loader *loader);
/* Goes to a batch of an epoch, both counted from 0, and returns how many batches the epoch has. */
int64_t cv_loader_seek(cv_loader *loader, int64_t epoch, int64_t batch);
/* Valid until the next call on the loader. */
const cv_batch *cv_loader_next(cv_loader *loader, cv_error *err);

#endif
