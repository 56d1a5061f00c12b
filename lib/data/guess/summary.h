/* What a short look at the arrays of a file has shown. */
#ifndef CV_DATA_GUESS_SUMMARY_H
#define CV_DATA_GUESS_SUMMARY_H

#include "base/memory.h"
#include "data/source/glob.h"
#include "formats/request.h"

#include <stdio.h>

enum { CV_MOST_GUESSED_CLASSES = 1000 };

/* Some keys of a file. */
typedef struct {
    const char **items;
    int count;
} cv_keys;

typedef struct {
    const char *path;
    bool is_of_targets; /* the user has given its file for y */
    const char *key;    /* NULL if the file has one array, with no name; of a made one, the name that it goes by */
    bool is_read;       /* otherwise what follows may be zeros */

    /* Of one that is made of several. The second is empty unless they are real and imaginary parts. */
    cv_keys parts, imaginary_parts;
    bool is_part; /* of such a one */

    const char *format;
    cv_shape shape;
    bool is_complex;
    bool is_text;
    bool is_recording; /* by its format */
    int text_count;    /* of different texts, or of different labels in its annotations */
    bool has_annotations;

    /* Of the values that were looked at, or of their moduli. */
    int64_t seen;
    float least, most;
    int64_t not_finite;
    bool is_whole;  /* all are real, and whole numbers */
    float *numbers; /* the different ones, ascending; NULL unless they are whole, and few enough to be classes */
    int number_count;
} cv_array_summary;

/* Start from zeros, with the first two members set. */
typedef struct {
    cv_arena *arena;
    FILE *listing; /* gets a line for each array, unless it is NULL */

    cv_array_summary *arrays;
    int count;
    int key_width;
} cv_summaries;

static inline bool cv_request_names_an_array(const cv_request *request)
{
    return request->key || request->columns || request->real || request->attribute;
}

/* Adds the array that the request names, or else all that the file has. It fails, with the last array's error, only if
 * none of them can be read. */
bool cv_summaries_look_at(cv_summaries *list, const char *path, cv_request request, cv_error *err);

/* Room for one more, at the end. It may move the others. */
cv_array_summary *cv_summaries_append(cv_summaries *list, cv_error *err);

/* Adds all the values that the request's array has in these files, for as long as they could be classes. */
bool cv_summary_extend(cv_array_summary *summary, cv_paths files, cv_request request, cv_error *err);

#endif
