/* Where the outputs of `predict` go: which samples make up each file, and what that is called. */
#ifndef CV_PREDICT_OUTPUT_DESTINATION_H
#define CV_PREDICT_OUTPUT_DESTINATION_H

#include "cli/guard.h"
#include "run/setup/experiment.h"

typedef struct {
    const char *path; /* as it was given: it may have {stem} in it, or be - */
    const cv_experiment *e;
    const cv_split *split;
    bool joins;
    bool has_labels;
} cv_destination;

/* The samples that go into one output. */
typedef struct {
    int file; /* the input that they are all from; -1 if they are the whole split */
    int64_t first_sample, samples;
} cv_portion;

bool cv_path_is_a_stream(const char *path);
bool cv_path_has_stem(const char *path);

/* The one that has this sample. */
cv_portion cv_destination_portion(const cv_destination *destination, int64_t sample);

/* Labels go into a table itself, and beside any other file. */
bool cv_destination_has_file_of_labels(const cv_destination *destination);

/* Both are for the caller to free. */
char *cv_destination_path(const cv_destination *destination, cv_portion portion, cv_error *err);
char *cv_path_of_labels(const char *path, cv_error *err);

/* Refuses files that would replace each other, or that the guard keeps. */
bool cv_destination_check_paths(const cv_destination *destination, cv_guard *guard, cv_error *err);

#endif
