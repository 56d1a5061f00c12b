#ifndef CV_DATA_INTERNAL_H
#define CV_DATA_INTERNAL_H

#include "data/data.h"
#include "math/random.h"

/* A source of at most this many floats is read whole before training, to find bad rows early. */
enum { CV_SMALL_SOURCE = 4 << 20 };

/* A generator. A sample is a function of the arguments and its row. */
typedef struct cv_task_def {
    cv_kind kind;
    bool (*describe)(const cv_yaml *args, cv_source *sources, cv_error *err); /* exists, name, type and shape */
    void (*generate)(const cv_yaml *args, const cv_source *sources, const cv_random *key, float *const *places);
} cv_task_def;

extern const cv_task_def cv_task_gaussian, cv_task_radio, cv_task_phantom, cv_task_schrodinger;

#define CV_PHANTOM_INPUT "kspace"
/* clang-format off */
#define CV_TASK_ARGS \
    {"samples", CV_ARG_INT, CV_POSITIVE, .required = true, .help = "How many samples."}, \
    {"seed", CV_ARG_INT, CV_NOT_NEGATIVE, .limit = INT64_MAX, .fallback = "0", \
     .help = "Picks the samples; give each split its own."}
/* clang-format on */
bool cv_task_shape(const cv_yaml *args, const char *key, cv_shape *shape, cv_error *err);
/* Unnormalised FFTs in place, over all axes of a shape. Planning is for `describe`, since it is not safe in threads. */
bool cv_task_plan_fft(cv_shape shape, cv_error *err);
void cv_task_fft(cv_shape shape, float *values, bool inverse);

/* Source number `index` of a resolved split: a mapping, a word such as `folder`, or NULL. */
const cv_yaml *cv_split_source(const cv_yaml *split, int index, const char **name);
cv_cut cv_cut_of(const cv_yaml *source);

/* A source other than x is tried in these ways, until its rows match x's. */
typedef enum { CV_AS_WRITTEN, CV_AS_ROW_VECTOR, CV_AS_X_IS, CV_READINGS } cv_reading;
/* With what follows from the split's other sources. */
cv_cut cv_split_cut(const cv_yaml *split, int index, cv_reading reading);
const cv_yaml *cv_split_files(const cv_yaml *split, int index);
/* The name of the folder that holds a file. */
cv_short_text cv_folder_of(const char *path);
int cv_compare_texts(const void *a, const void *b);

/* The place of a text among the source's. `path` is where it was found. */
bool cv_source_find_text(const cv_source *source, const char *text, const char *path, float *place, cv_error *err);

/* One file as samples. */
typedef struct {
    int64_t positions, hop, start, extent; /* a sample has `extent` entries from start + position hop */
    int64_t out_stride;                    /* in floats */
} cv_axis_cut;

typedef struct {
    cv_array *array;
    int64_t rows, floats;
    cv_shape shape;
    bool is_complex, is_text;
    cv_cut cut;
    cv_axis_cut axes[CV_MAX_AXES];
    int along;           /* the axis that rows or windows follow */
    int64_t width;       /* of a scene, in positions */
    int64_t *first_rows; /* of each annotation, and then the total */
    float *scratch;
    int64_t scratch_floats;
} cv_cutter;

cv_cutter *cv_cutter_open(const char *path, const cv_cut *cut, cv_access access, cv_error *err);
/* The same for a file that has been surveyed, which is refused if it has changed since. */
cv_cutter *cv_cutter_reopen(const char *path, const cv_cut *cut, cv_access access, uint64_t version, cv_error *err);
void cv_cutter_close(cv_cutter *cutter);
bool cv_cutter_read(cv_cutter *cutter, int64_t first, int64_t count, float *out, cv_error *err);
/* Refuses a value of those rows that is not finite. */
bool cv_cutter_check(const cv_cutter *cutter, int64_t first, int64_t count, const float *values, cv_error *err);

/* What the files of a source hold. */
typedef struct {
    cv_cut cut;
    cv_access access;
    bool takes_text;
    json_t *paths, *rows, *versions;
    const char *first; /* the first file with rows, which the next four describe */
    cv_shape shape, whole;
    bool is_complex, is_text;
    cv_names texts;
    int64_t width, total, floats_left;
    cv_hash hash, scenes; /* the second is of the sizes of scenes */
} cv_survey;

/* The first three members are the caller's to set. */
bool cv_survey_files(cv_survey *survey, const cv_yaml *files, cv_error *err);
void cv_survey_free(cv_survey *survey);

/* Takes `part` out of `whole`. `total` is the size of that before anything left it. */
bool cv_split_hold_out(cv_split *part, cv_split *whole, int64_t total, cv_arena *arena, cv_error *err);

/* Appends the files that a path or glob names, in natural order, to a JSON array. */
bool cv_glob(const cv_yaml *pattern, json_t *paths, cv_error *err);

/* The files of one source that a reader has open. */
typedef struct {
    cv_cutter **kept;  /* by file, or NULL if none is kept */
    cv_cutter *latest; /* the last that was opened and not kept */
    int latest_file;
} cv_open_files;

/* Reads samples. Set the first two members, and leave the rest zero. */
typedef struct {
    const cv_split *split;
    cv_access access;
    cv_open_files files[CV_MAX_SOURCES + 1];
    int64_t kept_bytes, kept_descriptors;
} cv_reader;

/* Valid until the next call for this source. Refuses a file that is no longer as it was catalogued. */
cv_cutter *cv_reader_open_file(cv_reader *reader, int index, int file, cv_error *err);

static inline int64_t cv_split_row(const cv_split *split, int64_t sample)
{
    return split->rows ? split->rows[sample] : sample;
}

bool cv_reader_read(cv_reader *reader, int64_t sample, float *const places[CV_MAX_SOURCES], cv_error *err);
/* One source of a row, for a split of files. */
bool cv_reader_read_source(cv_reader *reader, int index, int64_t row, float *place, cv_error *err);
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
/* The most rows that its shuffle buffer may hold. */
int64_t cv_lane_capacity(const cv_lane *lane);
bool cv_lane_seek(cv_lane *lane, int64_t batch, cv_error *err);
bool cv_lane_next(cv_lane *lane, int64_t *sample, float *const places[CV_MAX_SOURCES], cv_error *err);

#endif
