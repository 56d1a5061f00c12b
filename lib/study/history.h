/* A run's history: what its folder tells of it, whether it has finished or not. */
#ifndef CV_STUDY_HISTORY_H
#define CV_STUDY_HISTORY_H

#include "base/error.h"
#include "formats/paths.h"

#include <jansson.h>

enum { CV_NO_EPOCH = -1 };

typedef struct {
    /* Whoever lists the run sets these. */
    const char *folder;
    const char *name;
    json_t *values; /* the keys that may set it apart from other runs, each with its value as text */

    /* Each is NULL if the folder lacks it, as it does before the run has begun. */
    json_t *spec; /* each dotted key's value, as text */
    json_t *log;  /* each column's numbers, with null for an empty cell */
    json_t *summary;
    json_t *test; /* what `eval` gave for the test split, unless the run has changed since */

    int rows;            /* of the log: one for each epoch */
    const char *monitor; /* the column that picks the best row */
    int best_row;        /* or CV_NO_EPOCH */
    json_t *figures;     /* of the epoch that cv_history_checkpoint_name names: its row, and those of the test split */
} cv_history;

/* Reads the folder, in place of whatever was read before. */
bool cv_history_read(cv_history *run, cv_error *err);

/* Keeps the figures, and frees the log. */
void cv_history_forget_log(cv_history *run);

/* Takes over what `eval` gives for the test split. */
void cv_history_set_test(cv_history *run, json_t *measured);

/* Stores that in the run's folder. */
bool cv_history_save_test(const cv_history *run, cv_error *err);

/* Whether the run is finished, and its spec has a test split. */
bool cv_history_can_be_tested(const cv_history *run);

/* The summary's, or "pending". */
const char *cv_history_status(const cv_history *run);

/* Whether it has trained for as long as it was asked to. */
bool cv_history_is_finished(const cv_history *run);

/* Whether a larger value of the monitor is better. */
bool cv_history_maximises(const cv_history *run);

/* NaN if it has no such figure. */
double cv_history_figure(const cv_history *run, const char *column);

/* It takes a history of zeros, too. */
void cv_history_free(cv_history *run);

/* A cell of the log; NaN if it is empty or is not there. */
double cv_history_value(const cv_history *run, const char *column, int row);

/* "best", or "last" if no epoch has been the best, or if the monitor is the loss of one of several phases. */
const char *cv_history_checkpoint_name(const cv_history *run);
cv_path cv_history_checkpoint(const cv_history *run);

/* For a column such as train_loss and the `prefix` "train_", "loss". NULL if the column does not start so. */
const char *cv_column_after(const char *column, const char *prefix);

#endif
