/* A split that is ready to be read. Its *rows* are all that its files or its generator hold. Its *samples* are the rows
 * that belong to it, which are fewer if pixels are unlabelled or if another split has been held out. */
#ifndef CV_DATA_SPLIT_SPLIT_H
#define CV_DATA_SPLIT_SPLIT_H

#include "data/source/source.h"
#include "data/synthetic/generator.h"
#include "yaml/node.h"

typedef struct {
    const char *name;    /* NULL if the split has not been opened */
    const cv_yaml *spec; /* to locate errors */
    const char *fingerprint;

    int64_t samples;
    const int64_t *rows; /* the row of each sample, ascending; NULL if every row is one */

    cv_source sources[CV_GROUP + 1];
    bool target_is_input;

    /* If it is generated. */
    const cv_generator *generator;
    const cv_generator_args *generator_args;
    const float *drawn[CV_MAX_SOURCES]; /* its first rows, if they were drawn beforehand */
    int64_t drawn_rows;

    /* Whoever knows the model sets these. If `classes` is above 0, each y is checked as it is read. */
    int64_t classes;
    int64_t ignored_label;
    bool is_one_hot; /* y holds each class's share, not its number */

    /* If it has groups. */
    const int *groups; /* by row */
    const char **group_names;
    int group_count;
} cv_split;

static inline int64_t cv_split_row(const cv_split *split, int64_t sample)
{
    return split->rows ? split->rows[sample] : sample;
}

/* In one sample of all the sources that a batch holds. */
static inline int64_t cv_split_sample_floats(const cv_split *split)
{
    int64_t floats = 0;
    for (int index = 0; index < CV_MAX_SOURCES; index++)
        floats += split->sources[index].floats;
    return floats;
}

#endif
