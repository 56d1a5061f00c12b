/* A survey: one look at each file of a source, to see what it holds and that all hold the same kind of sample. */
#ifndef CV_DATA_SOURCE_SURVEY_H
#define CV_DATA_SOURCE_SURVEY_H

#include "base/hash.h"
#include "base/memory.h"
#include "base/names.h"
#include "data/source/agreement.h"
#include "data/source/source.h"
#include "yaml/node.h"

typedef struct {
    const char *path;
    int64_t rows;
    uint64_t version;
    int shape; /* of its samples, among the survey's */

    /* If it is cut into pieces: */
    cv_grid grid;
    int64_t last_start; /* of a window */
    double rate;
} cv_surveyed_file;

/* Warnings of one kind. Only the first is shown, with a count of the others. */
typedef struct {
    const char *first;
    size_t count;
} cv_survey_warnings;

typedef struct {
    /* The caller sets these, and leaves the rest zero. */
    cv_cut cut;
    cv_access access;
    bool takes_text;
    cv_shape_rule shape_rule;

    cv_surveyed_file *files;
    size_t file_count;
    int64_t rows; /* of all the files */
    cv_names texts;
    cv_shape *shapes; /* the different ones of its samples, as they were met */
    int shape_count;

    /* Of windows: for each stretch of each file, its first row among all the rows, and where it starts in time. */
    int64_t *stretch_rows, *stretch_starts;
    int64_t stretch_count;

    /* Of the first file with rows; until there is one, of the latest file. */
    cv_first_file first;
    cv_shape array_shape;

    cv_hash hash;        /* of the sizes and first rows of each file, or all rows of a small source; never of a path */
    cv_hash scene_sizes; /* equal for two sources whose scenes are cut into the same grids */

    cv_survey_warnings of_values, of_short_files, of_encodings;

    int64_t floats_to_hash; /* how many more may be read before only the first rows of each file are */
    cv_names shape_names;
    cv_arena arena;
} cv_survey;

/* `files` is a path or glob, or a list of them. Free the survey even if this fails. */
bool cv_survey_files(cv_survey *survey, const cv_yaml *files, cv_error *err);

/* For a survey whose reading is the one that will be used. */
void cv_survey_log_warnings(const cv_survey *survey);

/* Leaves zeros. */
void cv_survey_free(cv_survey *survey);

#endif
