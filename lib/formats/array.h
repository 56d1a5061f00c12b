/* One array of a file, whatever its format. */
#ifndef CV_FORMATS_ARRAY_H
#define CV_FORMATS_ARRAY_H

#include "base/memory.h"
#include "base/names.h"
#include "base/shape.h"
#include "formats/input.h"
#include "formats/stamp.h"
#include "formats/traits.h"

/* A labelled stretch of a recording. */
typedef struct {
    int64_t start, count;
    int label; /* among the array's texts */
} cv_annotation;

/* Whatever the file holds is read as float32 or complex64; a text, as its number in `texts`. */
typedef struct cv_array {
    const char *path;
    const char *format;
    char element[24]; /* what the file holds, such as "uint8" */
    cv_shape shape;
    int64_t strides[CV_MAX_AXES]; /* in elements, as stored */
    bool is_complex;
    bool is_text;
    cv_names texts;
    cv_annotation *annotations;
    int64_t annotation_count;
    int64_t *captures; /* where each unbroken stretch of a recording starts, ascending from 0; NULL if it is one */
    int64_t capture_count;
    cv_traits traits;
    uint64_t version; /* of all the files that it was opened from */

    /* What a format sets, to say how it is read. */
    bool (*read)(struct cv_array *self, int64_t first, int64_t count, float *out, cv_error *err);
    void (*close)(struct cv_array *self); /* may be NULL */
    bool is_direct;                       /* any stretch of elements is quick to read, however short */
    int64_t piece;                        /* unless 0, `read` is asked only for whole pieces of so many elements */
    int64_t library_bytes;                /* that a library takes while the file is open, if they are many */
    const struct cv_plain_layout *layout; /* if the numbers can also be read without that library */
    struct cv_array **parts;              /* the arrays that it reads instead, and owns; some may be NULL */
    int part_count;
    cv_arena arena;

    /* The state of reading. */
    float *buffer;    /* one piece */
    int64_t buffered; /* the first element in the buffer, or -1 */
    bool is_held;     /* all of the array is in the buffer */
    cv_watch watch;   /* on the file that `read` reads */
    bool has_unchecked_reads;
    cv_watch *sources; /* on the other files that a library reads for it, in the arena */
    int source_count;
} cv_array;

/* For those who read an array. To open one, see formats/open.h. */

/* `count` elements in the order in which they are stored. They may be NaN or infinite. */
bool cv_array_read(cv_array *array, int64_t first, int64_t count, float *out, cv_error *err);

/* Refuses what has been read since the last call, if the file has changed meanwhile. Ask after a failed read too, since
 * a change explains it better. */
bool cv_array_check(cv_array *array, cv_error *err);
void cv_array_close(cv_array *array);

static inline int64_t cv_array_floats_per_element(const cv_array *array)
{
    return array->is_complex ? 2 : 1;
}

/* Of an element as it is read, and not as it is stored. */
static inline size_t cv_array_element_bytes(const cv_array *array)
{
    return cv_array_floats_per_element(array) * sizeof(float);
}

/* For formats. */

/* A zeroed struct of `size` bytes that starts with a cv_array. cv_array_close frees it, after its `close`. */
void *cv_array_create(const cv_input *input, size_t size, cv_error *err);

/* Like cv_input_refuse, but NULL. */
#define cv_no_array(input, err, ...) (cv_input_refuse(input, err, __VA_ARGS__), (cv_array *)NULL)

/* Adds to the array's warning, unless it says so already. Whoever surveys the file shows it, so that it comes once and
 * not from every rank. */
void cv_array_warn(cv_array *array, const char *format, ...) CV_PRINTF(2);

/* Makes another file, which a library will read for this array, a part of its version and of what is watched. */
bool cv_array_add_source(cv_array *array, const char *path, cv_error *err);

/* Of all those files together, in any order; zeros if there are none. */
cv_stamp cv_array_stamp_sources(const cv_array *array);

typedef enum { CV_LAST_AXIS_FASTEST, CV_FIRST_AXIS_FASTEST } cv_storage_order; /* as in C, and as in Fortran */

/* Sets the shape and its strides. It refuses a shape that is too large to be true. */
bool cv_array_set_shape(cv_array *array, cv_shape shape, cv_storage_order order, cv_error *err);

/* Makes it an array in memory, and returns that memory to be filled. Set the shape and `is_complex` first. */
float *cv_array_hold(cv_array *array, cv_error *err);

/* Sets an element of such an array to a text, less the spaces behind it. A NUL ends the text early. */
bool cv_array_set_text(cv_array *array, int64_t index, const char *text, size_t length, cv_error *err);

/* A text in Latin-1, UTF-16 or UTF-32. */
typedef struct {
    const void *units;
    int unit_bytes; /* 1, 2 or 4 */
    int64_t count;
    int64_t stride; /* in units */
    bool is_big_endian;
} cv_wide_text;

bool cv_array_set_wide_text(cv_array *array, int64_t index, cv_wide_text text, cv_error *err);

/* Reads all of it into memory, unless it is there, and lets go of the file. It may move; on failure it is closed. */
cv_array *cv_array_detach(cv_array *array, cv_error *err);

#endif
