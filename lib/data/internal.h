#ifndef CV_DATA_INTERNAL_H
#define CV_DATA_INTERNAL_H

#include "data/data.h"

extern const char *const cv_side_names[CV_SIDES];
/* A source of at most this many floats is read whole before training, to find bad rows early. */
enum { CV_SMALL_SOURCE = 4 << 20 };

/* A generator. A sample is a function of the arguments and its row. */
typedef struct cv_task_def {
    cv_kind kind;
    bool (*describe)(const cv_node *args, cv_source sources[CV_SIDES], cv_error *err); /* exists, type and shape */
    void (*generate)(const cv_node *args, const cv_source sources[CV_SIDES], const cv_random *key, float *x, float *y);
} cv_task_def;
extern const cv_registry cv_tasks;
extern const cv_task_def cv_task_gaussian, cv_task_radio;
#define CV_TASK_ARGS                                                                               \
    {"samples", CV_ARG_INT, CV_POSITIVE, .required = true, .help = "How many samples."},           \
    {                                                                                              \
        "seed", CV_ARG_INT, CV_NOT_NEGATIVE, .limit = INT64_MAX, .fallback = "0",                  \
                                             .help = "Picks the samples; give each split its own." \
    }
bool cv_task_shape(const cv_node *args, const char *key, cv_shape *shape, cv_error *err);

/* Appends the files that a path or glob names, in natural order, to a JSON array. */
bool cv_glob(const cv_node *pattern, json_t *paths, cv_error *err);

/* The last index whose value is at most `value`, in an ascending list. */
int64_t cv_last_at_most(const int64_t *list, int64_t count, int64_t value);

/* Reads samples, keeping a few files open. */
enum { CV_OPEN_FILES = 64 };
typedef struct {
    const cv_split *split;
    cv_access access;
    struct {
        cv_array *array;
        int file;
    } open[CV_SIDES][CV_OPEN_FILES];
} cv_reader;
/* Skips a side whose place is NULL. */
bool cv_reader_read(cv_reader *reader, int64_t sample, float *const places[CV_SIDES], cv_error *err);
void cv_reader_close(cv_reader *reader);

/* An epoch's order. Under by_file, lane s streams the files at positions s, s + slices, ... of `files`. */
typedef struct {
    const cv_split *split;
    cv_sampling sampling;
    int64_t epoch, batches;
    int file_count, *files;
    int64_t *first_samples; /* of each file, and then the total */
    int64_t *lane_lengths;
} cv_order;
bool cv_order_create(cv_order *order, const cv_split *split, const cv_sampling *sampling, cv_arena *arena,
                     cv_error *err);
void cv_order_set_epoch(cv_order *order, int64_t epoch);
int64_t cv_order_rows(const cv_order *order, int64_t batch, int slice);
/* Under global sharding: the sample in a row of a slice. */
int64_t cv_order_sample(const cv_order *order, int64_t batch, int slice, int64_t row);

/* One lane's stream, through its shuffle buffer. */
typedef struct cv_lane cv_lane;
cv_lane *cv_lane_create(const cv_order *order, int slice, cv_error *err);
void cv_lane_free(cv_lane *lane);
bool cv_lane_seek(cv_lane *lane, int64_t batch, cv_error *err);
bool cv_lane_next(cv_lane *lane, float *const places[CV_SIDES], cv_error *err);

#endif
