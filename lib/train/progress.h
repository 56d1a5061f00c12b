/* Progress on standard error: a bar on a terminal, a plain line now and then otherwise, nothing if muted. */
#ifndef CV_PROGRESS_H
#define CV_PROGRESS_H

#include "train/run_folder.h"

typedef struct {
    char label[64];
    bool is_terminal, is_drawn;
    int64_t first, total; /* batches */
    int64_t first_samples, later_batches;
    double start, shown;
} cv_progress;

/* `later_batches` is how many the run has after this pass, for the time left. */
void cv_progress_begin(cv_progress *p, const char *label, const cv_pass *pass, int64_t first, int64_t total,
                       int64_t later_batches);
void cv_progress_update(cv_progress *p, const cv_pass *pass, int64_t done);
/* Clears the bar. */
void cv_progress_end(cv_progress *p);
void cv_progress_row(const char *label, const cv_experiment *e, const cv_row *row, bool is_best);

/* The whole of an evaluation pass. If `stop` is given, a signal ends it early and is stored there. */
bool cv_pass_measure(cv_pass *pass, cv_trainer *t, const char *label, cv_figures *figures, int *stop, cv_error *err);

#endif
