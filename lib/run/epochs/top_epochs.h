/* The checkpoint.top_k best epochs of a run.
 *
 * No checkpoint holds them, since its bytes would then depend on top_k. A resumed run reads them from the log. So that
 * an unbroken run ranks them alike, values are compared as the log rounds them. */
#ifndef CV_RUN_EPOCHS_TOP_EPOCHS_H
#define CV_RUN_EPOCHS_TOP_EPOCHS_H

#include "run/files/log_file.h"

typedef struct {
    const cv_checkpoint_config *config;
    cv_logged_value *items; /* in no order */
    int64_t count;
    cv_arena arena;
} cv_top_epochs;

/* Ranks the rows of the log at this path. It borrows the config. Close it even if this fails. */
bool cv_top_epochs_open(cv_top_epochs *top, const cv_config *config, const char *log, cv_error *err);
void cv_top_epochs_close(cv_top_epochs *top);

/* Whether a later epoch with this monitored value would be among them. A tie goes to the earlier. */
bool cv_top_epochs_admit(const cv_top_epochs *top, double value);

/* Adds a later epoch, if it is admitted. `*dropped` gets the one that makes room for it, or 0. */
bool cv_top_epochs_offer(cv_top_epochs *top, int64_t epoch, double value, int64_t *dropped, cv_error *err);

#endif
