/* What a spec says of a split, as a typed struct. A split takes one of three forms:
 *
 *   train: {x: a.npy, y: b.npy}                              of files
 *   val:   {from: train, fraction: 0.1}                      held out of another
 *   test:  {type: synthetic, task: radio, samples: 100}      generated
 */
#ifndef CV_DATA_SPLIT_SPEC_H
#define CV_DATA_SPLIT_SPEC_H

#include "data/source/source.h"
#include "data/synthetic/generator.h"
#include "yaml/node.h"
#include "yaml/table.h"

typedef enum { CV_TRAIN, CV_VAL, CV_TEST, CV_SPLIT_COUNT } cv_split_id;
extern const char *const cv_split_names[CV_SPLIT_COUNT];

/* The keys of a split of files, of an x that names its inputs, and of a split that is held out. */
extern const cv_arg cv_files_split_args[];
extern const cv_arg cv_named_inputs_args[];
extern const cv_arg cv_drawn_split_args[];

/* Where a source's values come from. All but the first two are words that stand in place of a source's options. */
typedef enum {
    CV_NO_SOURCE,
    CV_FROM_FILES,
    CV_FROM_INPUT,       /* y: input */
    CV_FROM_ANNOTATIONS, /* y: annotations */
    CV_FROM_FOLDER_NAME, /* y: folder, or group: folder */
    CV_FROM_FILE_NAME,   /* group: file */
} cv_source_origin;

/* Of source number `index`, given as `node`. The node may be as it was written, or NULL. */
cv_source_origin cv_source_origin_of(const cv_yaml *node, int index);

typedef struct {
    cv_source_origin origin;
    const char *name; /* of a named input */

    /* These two are for CV_FROM_FILES. */
    const cv_yaml *files; /* its own, or else the split's */
    cv_cut cut;           /* as written; see data/split/reading.h */
} cv_source_spec;

typedef struct {
    cv_split_id from;
    double fraction;     /* 0 with folds */
    int64_t folds, fold; /* 0 with a fraction */
    int64_t seed;
    bool stratify;
    enum { CV_HOLD_OUT_SAMPLES, CV_HOLD_OUT_GROUPS, CV_HOLD_OUT_TIME, CV_HOLD_OUT_BLOCKS } by;
    int64_t block_size; /* 0 leaves it to the size of the pieces */
} cv_hold_out_spec;

typedef struct {
    const cv_yaml *node;
    enum { CV_NO_SPLIT, CV_SPLIT_OF_FILES, CV_SPLIT_HELD_OUT, CV_SPLIT_GENERATED } form;

    /* One of these three is set, by the form. */
    cv_source_spec sources[CV_GROUP + 1];
    cv_hold_out_spec hold_out;
    const cv_generator *generator;
} cv_split_spec;

/* Reads the splits of a spec's `data`, which cv_data_resolve has checked. The results borrow it. */
void cv_split_specs_read(const cv_yaml *data, cv_split_spec specs[CV_SPLIT_COUNT]);

/* Has their windows and tiles cover the edges of what they are cut from. */
void cv_split_specs_cover_edges(cv_split_spec specs[CV_SPLIT_COUNT]);

/* The split whose files hold the samples of this one. */
static inline cv_split_id cv_split_owner(const cv_split_spec specs[CV_SPLIT_COUNT], cv_split_id id)
{
    return specs[id].form == CV_SPLIT_HELD_OUT ? specs[id].hold_out.from : id;
}

#endif
