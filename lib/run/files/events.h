/* A run's files for TensorBoard, in tensorboard/train and tensorboard/valid. */
#ifndef CV_RUN_FILES_EVENTS_H
#define CV_RUN_FILES_EVENTS_H

#include "run/files/log_file.h"

#include <stdio.h>

#define CV_EVENTS_NAME_START "events.out.tfevents."

/* The events that a resumed run takes over. */
typedef struct {
    const char *folder;      /* of the run that wrote them; NULL if there are none */
    int64_t last_step;       /* of the events of steps */
    int64_t last_epoch_step; /* of the events of epochs */
} cv_events_history;

/* Makes the files of the run in `folder`. */
bool cv_events_start(const char *folder, const cv_config *config, const cv_events_history *history, cv_error *err);

/* Start from zeros. */
typedef struct {
    const char *paths[CV_LOGGED_SPLITS];
    FILE *files[CV_LOGGED_SPLITS];
    double flushed_at; /* by cv_seconds */
    cv_arena arena;
} cv_events;

/* Close them even if this fails. */
bool cv_events_open(cv_events *events, const char *folder, const cv_config *config, cv_error *err);
void cv_events_close(cv_events *events);

/* These two do nothing unless the files are open. */
bool cv_events_add_step(cv_events *events, int64_t step, double loss, double rate, cv_error *err);
bool cv_events_flush(cv_events *events, cv_error *err);

void cv_events_add_epoch(cv_events *events, const cv_config *config, const cv_log_row *row);

#endif
