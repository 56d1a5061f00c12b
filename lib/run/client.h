/* What the clients of a session share: opening one for an experiment, and joining it to the experiment's splits. All
 * ranks call each of these together. */
#ifndef CV_RUN_CLIENT_H
#define CV_RUN_CLIENT_H

#include "engine/engine.h"
#include "run/progress.h"
#include "run/setup/feed.h"

#include <jansson.h>

/* The experiment's data must be open. */
cv_session *cv_client_open_session(cv_experiment *e, cv_rank rank, cv_error *err);

/* Opens the spec's phases in the session, and starts the feed. Stop that before the session is freed, even if this
 * fails.
 */
bool cv_client_open_training(cv_session *session, cv_experiment *e, cv_split_id split, cv_split_feed *feed,
                             cv_error *err);

/* How a rank learns that it has been asked to stop, or that its time is up. */
typedef struct {
    int (*poll)(const void *context); /* the signal's number, or 0 */
    const void *context;
    double deadline; /* by this rank's cv_seconds; 0 for none */

    /* What all ranks have agreed on: */
    int signal; /* or 0 */
    bool is_out_of_time;
} cv_stop_request;

static inline bool cv_stop_is_agreed(const cv_stop_request *stop)
{
    return stop->signal || stop->is_out_of_time;
}

/* Has every rank stop if any has been asked to, or has passed its deadline. It is also a barrier. */
bool cv_client_vote_on_stopping(const cv_session *session, cv_stop_request *stop, cv_error *err);

/* Start from zeros, and close it even if opening fails. */
typedef struct {
    cv_session *session;
    cv_evaluation *evaluation;
    cv_split_feed feed;
} cv_split_evaluation;

bool cv_split_evaluation_open(cv_split_evaluation *split, cv_session *session, cv_experiment *e, cv_split_id id,
                              cv_error *err);
void cv_split_evaluation_close(cv_split_evaluation *split);

/* Goes through the split, and shows progress under `label`. If `stop` is given, the ranks vote between batches, and may
 * end it early. */
bool cv_split_evaluation_run(cv_split_evaluation *split, const char *label, cv_stop_request *stop, cv_results *results,
                             cv_error *err);

/* For a progress bar, after so many batches. */
cv_progress_point cv_tally_progress(const cv_tally *tally, int64_t batches);

/* A new list of the lines on cuDNN's engines. */
json_t *cv_session_engines_json(const cv_session *session);

#endif
