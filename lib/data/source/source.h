/* A source that is ready to be read: the type of its samples, and which file holds which rows. */
#ifndef CV_DATA_SOURCE_SOURCE_H
#define CV_DATA_SOURCE_SOURCE_H

#include "base/error.h"
#include "base/shape.h"
#include "base/text.h"
#include "data/source/cut.h"

#include <jansson.h>

/* A split's sources are numbered: x, y, any further named inputs, and last the groups, which are no part of a batch. */
enum { CV_X, CV_Y, CV_MAX_SOURCES = 33, CV_GROUP = CV_MAX_SOURCES };

/* A source of at most this many floats is read whole before training, to find bad rows early. */
enum { CV_SMALL_SOURCE_FLOATS = 4 << 20 };

/* Which of a source's rows goes with a row of x. */
typedef enum {
    CV_PAIRED_BY_ROW,
    CV_PAIRED_BY_FILE, /* it has a row for each of x's files, which all the samples of that file share */
    CV_SERVES_ALL,     /* it has one row */
} cv_pairing;

typedef struct {
    bool exists;
    const char *name; /* of a named input */

    /* Of one sample, or under mixed shapes of the largest. */
    bool is_complex;
    cv_shape shape;
    int64_t floats;

    /* Its files, as they were catalogued. A generated source has none. */
    int file_count;
    const char **paths;
    uint64_t *versions;
    int64_t *first_rows; /* of each file, with the files end to end, and then the total */
    bool was_streamed;
    const json_t *recordings; /* if they are that: a cv_recordings, as the catalogue and a checkpoint keep it */
    cv_cut cut;
    cv_grid *grids; /* by file */

    /* The different shapes of its samples, and by file, which of them it has. */
    cv_shape *shapes;
    int shape_count;
    int64_t *shape_numbers;

    /* Of windows: the first row of each stretch, and where that starts in its file. */
    int64_t *stretch_rows, *stretch_starts;
    int64_t stretch_count;

    cv_pairing pairing;
    const float *file_values; /* its row for each file, if those follow from x's paths and it has no files of its own */

    const char **texts; /* a text is read as its place here */
    int text_count;
    int *text_order; /* their places, in the order of strcmp */
} cv_source;

static inline int64_t cv_source_floats(const cv_source *source, cv_shape shape)
{
    return cv_shape_count(shape) * (source->is_complex ? 2 : 1);
}

/* What the recordings of a source have in common. */
typedef struct {
    double rate;         /* 0 if they do not say */
    const char *numbers; /* such as "floats"; NULL if they are scaled */
} cv_recordings;

/* A new value, to be kept; JSON's null unless the traits are a recording's. */
json_t *cv_recordings_describe(const cv_traits *traits, const cv_cut *cut);

/* Zeros for NULL. */
cv_recordings cv_recordings_read(const json_t *kept);

int cv_source_file_holding(const cv_source *source, int64_t row);

/* Where a window starts in its recording, or a tile or patch down its scene, and how far it reaches from there. */
typedef struct {
    int64_t start, extent;
} cv_interval;

cv_interval cv_source_interval(const cv_source *source, int64_t row);

/* Sets `text_order` from the texts. */
bool cv_source_index_texts(cv_source *source, cv_arena *arena, cv_error *err);

/* Gives the place of a text among the source's. `path` is where it was found. */
bool cv_source_find_text(const cv_source *source, const char *text, const char *path, float *place, cv_error *err);

/* The name of the folder that holds a file, which can serve as its label or group. */
cv_short_text cv_folder_of(const char *path);

#endif
