#include "run/client.h"
#include "base/os/clock.h"
#include "run/setup/constants.h"

cv_session *cv_client_open_session(cv_experiment *e, cv_rank rank, cv_error *err)
{
    return cv_session_create(e->config, cv_experiment_constants(e), rank, e->slices, err);
}

bool cv_client_open_training(cv_session *session, cv_experiment *e, cv_split_id split, cv_split_feed *feed,
                             cv_error *err)
{
    if (!cv_split_feed_describe(feed, e, split, CV_TRAINING, err))
        return false;

    if (!cv_session_open_training(session, &feed->samples, err))
        return false;

    for (int i = 0; i < session->phase_count; i++)
        cv_split_feed_expect_labels(feed, e->config, session->phases[i]->objective);
    return cv_split_feed_start(feed, &session->context, err);
}

bool cv_client_vote_on_stopping(const cv_session *session, cv_stop_request *stop, cv_error *err)
{
    /* The highest vote wins, so a signal, whose number is the vote, comes before the time. */
    enum { GO_ON = -1, OUT_OF_TIME = 0 };
    int vote = GO_ON;
    if (stop->deadline > 0 && cv_seconds() >= stop->deadline)
        vote = OUT_OF_TIME;
    int signal = stop->poll(stop->context);
    if (signal)
        vote = signal;

    if (!cv_comm_max(session->context.placement.comm, &vote, err))
        return false;
    stop->signal = (int)cv_max(vote, 0);
    stop->is_out_of_time = vote == OUT_OF_TIME;
    return true;
}

/* Evaluating a split */

bool cv_split_evaluation_open(cv_split_evaluation *split, cv_session *session, cv_experiment *e, cv_split_id id,
                              cv_error *err)
{
    *split = (cv_split_evaluation){.session = session};
    if (!cv_split_feed_describe(&split->feed, e, id, CV_EVALUATING, err))
        return false;

    split->evaluation = cv_evaluation_create(&session->context, &split->feed.samples, err);
    if (!split->evaluation)
        return false;

    for (int i = 0; i < e->config->phase_count; i++)
        cv_split_feed_expect_labels(&split->feed, e->config, split->evaluation->tallies[i].objective);
    return cv_split_feed_start(&split->feed, &session->context, err);
}

void cv_split_evaluation_close(cv_split_evaluation *split)
{
    cv_split_feed_stop(&split->feed);
    cv_evaluation_free(split->evaluation);
}

cv_progress_point cv_tally_progress(const cv_tally *tally, int64_t batches)
{
    const double *sums = cv_tally_loss_sums(tally);
    cv_progress_point point = {.batches = batches, .samples = tally->observed.samples};

    point.has_loss = sums[CV_DENOMINATOR] > 0;
    if (point.has_loss)
        point.loss = sums[CV_TERMS] / sums[CV_DENOMINATOR];
    return point;
}

/* Only training sets an objective's factors. Without them, the loss is known only from the results, at the end. */
static cv_progress_point evaluation_progress(const cv_tally *tally, int64_t batches)
{
    cv_progress_point point = cv_tally_progress(tally, batches);
    for (int loss = 0; loss < CV_MAX_LOSSES; loss++)
        if (tally->objective->factors[loss])
            point.has_loss = false;
    return point;
}

static bool evaluate_batches(cv_split_evaluation *split, int64_t batches, cv_progress *progress, cv_stop_request *stop,
                             cv_error *err)
{
    cv_evaluation *evaluation = split->evaluation;
    cv_tally *tally = cv_evaluation_main_tally(evaluation);
    cv_feed *feed = &split->feed.base;
    int between_fetches = split->session->context.placement.backend->ops->steps_between_checks;

    for (int64_t done = 0; done < batches; done++) {
        const cv_batch *batch = feed->next(feed, err);
        if (!batch || !cv_evaluation_add(evaluation, batch, err))
            return false;

        if (done % between_fetches == 0 && !cv_tally_fetch(tally, err))
            return false;
        cv_progress_update(progress, evaluation_progress(tally, done + 1));

        /* To stop after the last batch would throw the whole pass away. */
        if (!stop || done + 1 == batches)
            continue;
        if (!cv_client_vote_on_stopping(split->session, stop, err))
            return false;
        if (cv_stop_is_agreed(stop))
            break;
    }
    return true;
}

bool cv_split_evaluation_run(cv_split_evaluation *split, const char *label, cv_stop_request *stop, cv_results *results,
                             cv_error *err)
{
    cv_feed *feed = &split->feed.base;
    int64_t batches;
    if (!cv_evaluation_begin(split->evaluation, feed, &batches, err))
        return false;

    cv_progress progress;
    cv_progress_begin(&progress, label, (cv_progress_point){0}, batches, 0);
    bool ok = evaluate_batches(split, batches, &progress, stop, err);
    cv_progress_end(&progress);

    return ok && cv_evaluation_results(split->evaluation, results, err);
}

json_t *cv_session_engines_json(const cv_session *session)
{
    json_t *lines = json_array();
    for (int i = 0; i < session->context.engine_count; i++)
        json_array_append_new(lines, json_string(session->context.engines[i]));
    return lines;
}
