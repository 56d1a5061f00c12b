/* A survey: one look at each file of a source, to see what it holds and that all hold the same kind of sample. */
#ifndef CV_DATA_SOURCE_SURVEY_H
#define CV_DATA_SOURCE_SURVEY_H

#include "base/hash.h"
#include "base/memory.h"
#include "base/names.h"
#include "data/source/cut.h"
#include "yaml/node.h"

typedef struct {
    const char *path;
    int64_t rows;
    uint64_t version;
} cv_surveyed_file;

typedef struct {
    /* The caller sets these, and leaves the rest zero. */
    cv_cut cut;
    cv_access access;
    bool takes_text;

    cv_surveyed_file *files;
    size_t file_count;
    int64_t rows; /* of all the files */
    cv_names texts;

    /* Of the first file with rows; until there is one, of the latest file. */
    const char *first_path;
    cv_shape array_shape;
    cv_shape shape; /* of a sample */
    bool is_complex;
    bool is_text;
    int64_t width;

    cv_hash hash;        /* of the sizes and first rows of each file, or all rows of a small source; never of a path */
    cv_hash scene_sizes; /* equal for two sources whose scenes are cut into the same grids */

    int64_t floats_to_hash; /* how many more may be read before only the first rows of each file are */
    cv_arena arena;
} cv_survey;

/* `files` is a path or glob, or a list of them. Free the survey even if this fails. */
bool cv_survey_files(cv_survey *survey, const cv_yaml *files, cv_error *err);

/* Leaves zeros. */
void cv_survey_free(cv_survey *survey);

#endif
