/* One HTML page about runs, which needs no network and no scripts. */
#ifndef CV_REPORT_REPORT_H
#define CV_REPORT_REPORT_H

#include "study/history.h"

/* Runs checkpoints on their data. */
typedef struct {
    /* Returns a new object of what report/findings shows, with the name of its "split" and, if asked, the "layers". */
    json_t *(*examine)(const void *context, const char *checkpoint, bool describes_layers, cv_error *err);
    /* Gives the run the figures of its test split. */
    bool (*test)(const void *context, cv_history *run, cv_error *err);
    const void *context;
} cv_examiner;

/* The folders are as for cv_study_read. Without an `examiner`, or without the data, the page has what they hold. */
bool cv_report(const char *const *folders, int count, const char *path, const cv_examiner *examiner, cv_error *err);

#endif
