/* All that a run writes as it goes: checkpoints, the log, events and the summary. Only rank 0's recorder is open, and
 * one that is not open does nothing, so every rank can make the same calls. */
#ifndef CV_RUN_RECORDER_H
#define CV_RUN_RECORDER_H

#include "run/checkpoint.h"
#include "run/epochs/top_epochs.h"
#include "run/files/events.h"
#include "run/files/run_folder.h"

/* Start from zeros. */
typedef struct {
    bool is_open;
    cv_run_state run;
    cv_run_folder folder;
    cv_events events;
    cv_top_epochs top_epochs;
    json_t *workers;
} cv_recorder;

/* It borrows all that it is given. Close it even if this fails. */
bool cv_recorder_open(cv_recorder *recorder, cv_run_state run, const char *folder, json_t *workers, cv_error *err);
void cv_recorder_close(cv_recorder *recorder);

bool cv_recorder_add_step(cv_recorder *recorder, double loss, double rate, cv_error *err);
bool cv_recorder_add_epoch(cv_recorder *recorder, const char *label, const cv_log_row *row, bool is_best,
                           cv_error *err);

/* With `keeps_earlier`, the present best checkpoint is kept aside. */
bool cv_recorder_save_best(const cv_recorder *recorder, bool keeps_earlier, cv_error *err);
/* As cv_kept_epochs_update. */
bool cv_recorder_keep_epoch(cv_recorder *recorder, const cv_log_row *row, bool is_provisional, cv_error *err);
/* Also brings the events and the summary up to date. */
bool cv_recorder_save_last(cv_recorder *recorder, cv_error *err);

/* Writes the summary with this status. If `summary` is given, it gets a new object of the same, or an empty one. */
bool cv_recorder_summarise(const cv_recorder *recorder, const char *status, json_t **summary, cv_error *err);

#endif
