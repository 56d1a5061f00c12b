/* Splits of samples from files or generators, the order in which they are visited, and batches read ahead. */
#ifndef CV_DATA_H
#define CV_DATA_H

#include "formats/formats.h"
#include "yaml/yaml.h"

#include <jansson.h>

typedef enum { CV_TRAIN, CV_VAL, CV_TEST, CV_SPLIT_COUNT } cv_split_id;
extern const char *const cv_split_names[CV_SPLIT_COUNT];

/* A split's sources: x, y, any further named inputs, and last the groups, which are no part of a batch. */
enum { CV_X, CV_Y, CV_MAX_SOURCES = 9, CV_GROUP = CV_MAX_SOURCES };

typedef enum { CV_BY_ROW, CV_BY_FILE, CV_BY_WINDOW, CV_BY_TILE, CV_BY_PATCH, CV_BY_PIXEL } cv_cut_way;

/* An axis of a file's array, which may be counted from the end. */
typedef struct {
    bool is_given;
    int index;
} cv_axis;

/* How an array is cut into samples. */
typedef struct {
    cv_request request;
    cv_cut_way way;
    cv_axis sample_axis, complex_axis, channel_axis;
    int64_t extent[2], hop[2]; /* of a window, or of a tile or patch */
    cv_shape size;
    bool follows_annotations, gives_annotation; /* the second: a sample is the annotation's label */
    float label_offset;
} cv_cut;

typedef struct {
    bool exists, is_complex;
    const char *name; /* of a named input */
    cv_shape shape;
    int64_t floats; /* in a sample */
    cv_cut cut;
    int64_t width; /* of its first scene */
    int file_count;
    const char **paths;
    uint64_t *versions;   /* of each file, when it was catalogued */
    bool was_streamed;    /* when it was catalogued */
    int64_t *first_rows;  /* of each file, with the files end to end, and then the total */
    bool is_per_file;     /* it has a row for each of x's files */
    const float *by_file; /* in place of files of its own */
    const char **texts;   /* in order: a text is read as its place here */
    int text_count;
} cv_source;

typedef struct {
    const char *name;
    const cv_yaml *spec;
    int64_t samples;
    const int64_t *rows; /* if not all rows are samples: the row of each, ascending */
    cv_source sources[CV_MAX_SOURCES + 1];
    bool target_is_input;
    const struct cv_task_def *task; /* if generated */
    const cv_yaml *task_args;
    const float *drawn[CV_MAX_SOURCES]; /* its first rows, if they were drawn beforehand */
    int64_t drawn_rows;
    const char *fingerprint;
    int64_t classes, ignored_label; /* if classes > 0, each y is checked as it is read */
    bool is_one_hot;                /* and then it holds each class's share, not its number */
    const int *groups;              /* by row */
    const char **group_names;
    int group_count;
} cv_split;

extern const cv_arg cv_source_args[], cv_files_split_args[], cv_drawn_split_args[];
extern const cv_registry cv_tasks;

/* Replaces each split of the spec's `data` by its checked, long form. */
bool cv_data_resolve(cv_arena *arena, cv_yaml *data, cv_error *err);
/* Looks at the files of the splits whose bits are set in `wanted`, and lists what they hold. One process does this
 * and hands the catalogue on, so that a rank opens only the files that it reads. If labels are text, its "classes" are
 * `classes`, or if that is NULL those of the training split. */
json_t *cv_data_catalogue(const cv_yaml *data, unsigned wanted, json_t *classes, cv_error *err);
/* Borrows `data` and the catalogue. A split that the catalogue lacks has no name. */
bool cv_data_open(cv_split splits[CV_SPLIT_COUNT], const cv_yaml *data, const json_t *catalogue, cv_arena *arena,
                  cv_error *err);
/* For timing: generates as many rows as fit in a few megabytes, which then stand in for all the rows, in turn. It
 * leaves a split of files alone. */
bool cv_split_draw_beforehand(cv_split *split, cv_arena *arena, cv_error *err);
/* Reads all the labels now, unless there are too many; they are checked again as they are used. */
bool cv_split_check_labels(const cv_split *split, cv_error *err);

/* A split's rows, sorted by group: those of group g are from first[g] up to first[g + 1], and ascend. */
typedef struct {
    int64_t *rows, *first;
    int *order; /* the groups that have any rows, as they are met */
    int count;
    bool are_runs; /* each group's samples come one after another */
} cv_grouping;
bool cv_split_group(const cv_split *split, cv_grouping *grouping, cv_arena *arena, cv_error *err);

/* The name of the first input of a split as written, if it has one. */
const char *cv_split_first_name(const cv_yaml *split);

/* The last index whose value is at most `value`, in an ascending list. */
int64_t cv_last_at_most(const int64_t *list, int64_t count, int64_t value);

/* A source by itself. `owner` names it in messages. */
cv_yaml *cv_source_resolve(cv_arena *arena, const cv_yaml *written, const char *owner, cv_error *err);
bool cv_source_has_option(const char *key);
/* Its first file as one sample, which `described` gets the type of. The caller frees it. */
float *cv_source_read_whole(const cv_yaml *source, cv_source *described, cv_error *err);
/* Writes all its samples as .npy, and gives that array's shape. */
bool cv_source_convert(const cv_yaml *source, const char *path, cv_source *written, cv_error *err);

/* How a file looks as a training split. */
typedef struct {
    char *split;     /* YAML, for the caller to free; NULL if nothing could be x */
    int64_t classes; /* 0 if y is not labels */
    bool has_y;
} cv_suggestion;

/* Lists the arrays of a source's file on `out`, if that is given, and guesses what is x and what is y. `labels` may
 * name another file that holds y. */
bool cv_source_describe(const cv_yaml *source, const char *labels, FILE *out, cv_suggestion *suggestion, cv_error *err);

typedef struct {
    uint64_t seed;
    int64_t batch_size, shuffle_buffer;
    int64_t limit; /* on batches in an epoch; negative for none */
    int slices;
    bool shuffle, drop_last, by_file;
    bool only_goes_forward; /* a promise that lets global sharding stream its files, as by_file does */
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
    int64_t room; /* in rows, for each of this rank's slices in what follows */
    float *values[CV_MAX_SOURCES];
    uint64_t *keys; /* for each sample's random draws */
} cv_batch;

typedef struct cv_loader cv_loader;
/* Reads `slice_count` slices from `first_slice` on, in a thread of its own. Borrows the split. */
cv_loader *cv_loader_create(const cv_split *split, const cv_sampling *sampling, int first_slice, int slice_count,
                            cv_error *err);
void cv_loader_free(cv_loader *loader);
/* From the next seek on, the samples are these rows, which it borrows. Only under global sharding. */
void cv_loader_select(cv_loader *loader, const int64_t *rows, int64_t count);
/* The memory that its batches and shuffle buffers will fill. */
size_t cv_loader_bytes(const cv_loader *loader);
/* Goes to a batch of an epoch, both counted from 0, and returns how many batches the epoch has. */
int64_t cv_loader_seek(cv_loader *loader, int64_t epoch, int64_t batch);
/* Valid until the next call on the loader. */
const cv_batch *cv_loader_next(cv_loader *loader, cv_error *err);

/* Makes the last `batches` come again. */
void cv_loader_go_back(cv_loader *loader, int64_t batches);

#endif
