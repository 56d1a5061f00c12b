/* metrics.csv: a row for each epoch. */
#ifndef CV_RUN_FILES_LOG_FILE_H
#define CV_RUN_FILES_LOG_FILE_H

#include "config/config.h"

#include <jansson.h>

/* Only these splits are logged. */
enum { CV_LOGGED_SPLITS = CV_VAL + 1 };

/* What an epoch has to show. */
typedef struct {
    int64_t epoch; /* counted from 1 */
    int64_t step;
    double rate; /* of its first step */
    double seconds;
    bool is_validated;
    cv_results measured[CV_LOGGED_SPLITS]; /* by split, with values in the order of the config's columns */
    double gradient_norms[CV_MAX_PHASES];  /* by phase */
} cv_log_row;

/* How many splits are logged, from CV_TRAIN on. */
static inline int cv_logged_splits(bool with_validation)
{
    return with_validation ? 2 : 1;
}

/* Writes the header, and those rows of the log at `from` that belong to the first `epochs`. `from` may be NULL. */
bool cv_log_file_start(const char *path, const cv_config *config, const char *from, int64_t epochs, cv_error *err);

bool cv_log_file_append(const char *path, const cv_config *config, const cv_log_row *row, cv_error *err);

/* What a value reads back as, once it has been logged. */
double cv_log_file_round(double value);

typedef struct {
    int64_t epoch;
    double value; /* NaN if the cell is empty */
} cv_logged_value;

/* The monitor's column, for the caller to free. */
cv_logged_value *cv_log_file_read_column(const char *path, const cv_config *config, const cv_monitor *monitor,
                                         int64_t *rows, cv_error *err);

/* A new object of the last row by column, as written. It is empty if there is no row. */
json_t *cv_log_file_last_row(const char *path);

#endif
