/* The files of a run. The lead process claims and prepares the folder; rank 0 then writes to it. */
#ifndef CV_RUN_FOLDER_H
#define CV_RUN_FOLDER_H

#include "train/checkpoint.h"

typedef struct {
    const char *path, *config, *log, *summary, *last, *best, *lock;
    const char *settled_best;        /* what `best` was, while it holds a provisional epoch */
    const char *hidden_settled_best; /* the same, as the first release named it */
} cv_run_folder;

bool cv_run_folder_name(cv_run_folder *folder, const char *path, cv_arena *arena, cv_error *err);
/* Makes or opens the folder that the options ask for, and locks it for as long as `*lock` or a worker lives. */
bool cv_run_folder_claim(cv_run_folder *folder, cv_experiment *e, const cv_fit_options *options, int *lock,
                         cv_error *err);
/* Writes the config, and takes the log and `best` back to where `resumed` was saved; it is NULL for a new run. */
bool cv_run_folder_prepare(const cv_run_folder *folder, cv_experiment *e, const cv_safetensors *resumed, cv_error *err);
/* Whether a run wrote this config.yaml, and with these fingerprints. */
bool cv_config_is_marked(const char *path, const char *mark);
/* Keeps `best` aside, before a provisional epoch takes its place. */
bool cv_run_folder_keep_best(const cv_run_folder *folder, cv_error *err);
/* Takes over `summary`. */
bool cv_run_folder_write_summary(const cv_run_folder *folder, json_t *summary, cv_error *err);
void cv_run_folder_mark_stopped(const cv_run_folder *folder, const cv_error *cause);

/* metrics.csv */
typedef struct {
    int64_t epoch, step;
    double rate, seconds;
    bool is_validated;
    cv_figures figures[CV_VAL + 1];
} cv_row;
/* Writes the header and those rows of the log at `from` that belong to the first `epochs`. */
bool cv_log_file_start(const char *path, const cv_experiment *e, const char *from, int64_t epochs, cv_error *err);
bool cv_log_file_append(const char *path, const cv_experiment *e, const cv_row *row, cv_error *err);
/* The last row by column, as written; empty if there is none. */
json_t *cv_log_file_last_row(const char *path);

/* tensorboard/train and tensorboard/valid */
typedef struct {
    const char *paths[CV_VAL + 1];
    FILE *files[CV_VAL + 1];
    double flushed;
} cv_events;

/* Starts the files with the events of the run in `origin`, if any, up to `step` and the log's last row. */
bool cv_events_start(const cv_run_folder *folder, cv_experiment *e, const char *origin, int64_t step, cv_error *err);
bool cv_events_open(cv_events *events, const cv_run_folder *folder, cv_experiment *e, cv_error *err);
/* Does nothing unless they are open. */
bool cv_events_add_step(cv_events *events, int64_t step, double loss, double rate, cv_error *err);
void cv_events_add_epoch(cv_events *events, const cv_experiment *e, const cv_row *row);
bool cv_events_flush(cv_events *events, cv_error *err);
void cv_events_close(cv_events *events);

#endif
