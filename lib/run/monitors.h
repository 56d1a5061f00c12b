/* What a run remembers of its log: the best epoch, and how long early stopping has waited. */
#ifndef CV_RUN_MONITORS_H
#define CV_RUN_MONITORS_H

#include "params/state.h"
#include "run/files/log_file.h"

/* Start from zeros. */
typedef struct {
    struct {
        int64_t epoch; /* counted from 1; 0 for none */
        double value;
    } best;

    struct {
        int64_t checks; /* in all */
        int64_t stalls; /* checks since the last improvement */
        double best;
    } early_stopping;
} cv_monitors;

/* NaN if the row does not have it. */
double cv_monitored_value(const cv_monitor *monitor, const cv_log_row *row);

/* Whether the row beats the best so far. */
bool cv_monitors_find_best(const cv_monitors *monitors, const cv_config *config, const cv_log_row *row);
void cv_monitors_observe(cv_monitors *monitors, const cv_config *config, const cv_log_row *row);
bool cv_monitors_stop_early(const cv_monitors *monitors, const cv_config *config);

/* The first lists only the best epoch. */
void cv_monitors_list_best(cv_monitors *monitors, cv_state *state);
void cv_monitors_list_state(cv_monitors *monitors, const cv_config *config, cv_state *state);

#endif
