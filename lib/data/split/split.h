/* A split that is ready to be read. Its *rows* are all that its files or its generator hold. Its *samples* are the rows
 * that belong to it, which are fewer if pixels are unlabelled or if another split has been held out. */
#ifndef CV_DATA_SPLIT_SPLIT_H
#define CV_DATA_SPLIT_SPLIT_H

#include "base/search.h"
#include "data/source/source.h"
#include "data/synthetic/generator.h"
#include "math/random.h"
#include "yaml/node.h"

/* What the losses take y for. Whoever knows the model sets this, and each y is then checked as it is read. */
typedef struct {
    enum { CV_ANY_TARGETS, CV_CLASS_NUMBERS, CV_CLASS_SHARES, CV_BINARY_TARGETS } kind;
    int64_t classes;
    bool has_ignored_label;
    int64_t ignored_label;
} cv_expected_targets;

typedef struct {
    const char *name;    /* NULL if the split has not been opened */
    const cv_yaml *spec; /* to locate errors */
    const char *fingerprint;

    int64_t samples;
    const int64_t *rows; /* the row of each sample, ascending; NULL if every row is one */

    cv_source sources[CV_GROUP + 1];
    bool target_is_input;
    bool overlaps_its_whole; /* it is held out, and some of its windows or tiles overlap those that stayed */
    bool ignores_stratify;   /* it is held out by time from recordings or scenes, within which the class changes */
    cv_expected_targets expected;

    /* Whoever reads a copy of the split may set these. */
    uint64_t skipped_sources; /* a bit for each that a split of files is not to read */
    bool is_shifted;          /* its windows start at the random offsets of this key */
    cv_random offsets;

    /* See data/split/signatures.h. */
    int signature_count;
    const int *signatures;         /* by row; NULL if there is only one */
    const int64_t *signature_rows; /* a row that has each */

    /* If it is generated. */
    const cv_generator *generator;
    const cv_generator_args *generator_args;
    const float *drawn[CV_MAX_SOURCES]; /* its first rows, if they were drawn beforehand */
    int64_t drawn_rows;

    /* If it has groups. */
    const int *groups; /* by row */
    const char **group_names;
    int group_count;
} cv_split;

static inline int64_t cv_split_row(const cv_split *split, int64_t sample)
{
    return split->rows ? split->rows[sample] : sample;
}

/* The row of source number `index` that goes with a row of x. */
static inline int64_t cv_split_source_row(const cv_split *split, int index, int64_t row)
{
    switch (split->sources[index].pairing) {
    case CV_PAIRED_BY_FILE:
        return cv_source_file_holding(&split->sources[CV_X], row);
    case CV_SERVES_ALL:
        return 0;
    default:
        return row;
    }
}

/* How many of its samples are of rows before this one. */
static inline int64_t cv_split_samples_before(const cv_split *split, int64_t row)
{
    return split->rows ? cv_last_at_most(split->rows, split->samples, row - 1) + 1 : row;
}

/* Whether one of its samples is of this row. */
static inline bool cv_split_has_row(const cv_split *split, int64_t row)
{
    if (!split->rows)
        return row < split->samples;
    return cv_split_samples_before(split, row + 1) > cv_split_samples_before(split, row);
}

/* The most in one sample, of all the sources that a batch holds. */
static inline int64_t cv_split_sample_floats(const cv_split *split)
{
    int64_t floats = 0;
    for (int index = 0; index < CV_MAX_SOURCES; index++)
        floats += split->sources[index].floats;
    return floats;
}

#endif
