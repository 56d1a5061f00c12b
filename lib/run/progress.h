/* Progress on standard error: a bar on a terminal, a plain line now and then otherwise, and nothing if muted. */
#ifndef CV_RUN_PROGRESS_H
#define CV_RUN_PROGRESS_H

#include "run/files/log_file.h"

/* How far a pass over a split has got, since its beginning. */
typedef struct {
    int64_t batches;
    int64_t samples;
    bool has_loss;
    double loss;
} cv_progress_point;

typedef struct {
    char label[64];
    cv_progress_point first; /* a resumed pass does not start at 0 */
    int64_t total_batches;
    int64_t later_batches;
    double started_at, shown_at; /* by cv_seconds */
    double deadline;             /* likewise, and infinite at first; others may set it, to bound the time left */
    bool is_on_terminal;
    bool is_drawn;
} cv_progress;

/* `later_batches` is how many the run has after this pass, for the time left. */
void cv_progress_begin(cv_progress *progress, const char *label, cv_progress_point first, int64_t total_batches,
                       int64_t later_batches);
void cv_progress_update(cv_progress *progress, cv_progress_point reached);

/* Clears the bar. */
void cv_progress_end(cv_progress *progress);

/* The line that stays for a finished epoch. */
void cv_progress_row(const char *label, const cv_config *config, const cv_log_row *row, bool is_best);

#endif
