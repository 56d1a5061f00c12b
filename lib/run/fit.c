/* All ranks run this loop and decide alike. Rank 0 also writes the files.
 *
 * An epoch is provisional if the run's length cuts it short, or has it validated out of turn. It is logged and saved,
 * but left open, and kept out of the patience count and the best value. So a longer run that is resumed from it is the
 * same as one that was never cut. */
#include "run/fit.h"
#include "base/log.h"
#include "base/os/clock.h"
#include "run/recorder.h"
#include "run/setup/sharing.h"
#include "run/setup/start.h"

#include <math.h>
#include <stdio.h>

typedef struct {
    cv_experiment *experiment;
    const cv_config *config;

    cv_session *session;
    const cv_position *at; /* the session's */
    cv_split_feed feed;
    cv_split_evaluation validation;
    cv_monitors monitors;

    cv_recorder recorder;
    int64_t saved_step; /* of the last checkpoint that this process has made, or -1 */
    cv_stop_request stop;
    double deadline; /* of trainer.max_time, by cv_seconds */
    char label[64];  /* of the current epoch */
} run;

static cv_tally *training_tally(const run *r)
{
    return &cv_session_main_phase(r->session)->tally;
}

static bool save_last(run *r, cv_error *err)
{
    r->saved_step = r->at->step;
    return cv_recorder_save_last(&r->recorder, err);
}

/* As it is a barrier, no rank starts a step, which might fail and end the run, while rank 0 is still saving. */
static bool vote_on_stopping(run *r, cv_error *err)
{
    return cv_client_vote_on_stopping(r->session, &r->stop, err);
}

/* The time limit counts only from the first step or row on. Otherwise a limit that is shorter than the start, or than a
 * validation, would stop every resumed run where it began. */
static void enforce_deadline(run *r)
{
    r->stop.deadline = r->deadline;
}

/* Training an epoch */

static void begin_progress(run *r, cv_progress *progress, int64_t batches)
{
    const cv_trainer_config *trainer = &r->config->trainer;
    if (trainer->max_epochs == CV_UNLIMITED)
        snprintf(r->label, sizeof r->label, "epoch %" PRId64, r->at->epoch + 1);
    else
        snprintf(r->label, sizeof r->label, "epoch %" PRId64 "/%" PRId64, r->at->epoch + 1, trainer->max_epochs);

    /* In batches from the start of this epoch. They are doubles, since an unlimited length would overflow. */
    const double far_enough = 0x1p60;
    double end_by_epochs = (double)(trainer->max_epochs - r->at->epoch) * (double)batches;
    double steps_left = (double)(trainer->max_steps - r->at->step);
    double end_by_steps = (double)r->at->batch + steps_left * (double)trainer->accumulate_grad_batches;
    int64_t end = (int64_t)fmin(fmin(end_by_epochs, end_by_steps), far_enough);

    cv_progress_point first = cv_tally_progress(training_tally(r), r->at->batch);
    cv_progress_begin(progress, r->label, first, cv_min(end, batches), cv_max(0, end - batches));
    progress->deadline = r->deadline;
}

/* The step's loss is what the epoch's sums have grown by. A GPU's are fetched only now and then: between, it is NaN. */
static bool train_and_log_step(run *r, int64_t batches, cv_error *err)
{
    const double *sums = cv_tally_loss_sums(training_tally(r));
    double terms_before = sums[CV_TERMS];
    double denominator_before = sums[CV_DENOMINATOR];
    double rate = cv_session_rate(r->session, cv_session_main_phase(r->session));

    if (!cv_session_train_step(r->session, &r->feed.base, batches, err))
        return false;

    double loss = (sums[CV_TERMS] - terms_before) / (sums[CV_DENOMINATOR] - denominator_before);
    return cv_recorder_add_step(&r->recorder, loss, rate, err);
}

static bool save_if_due(run *r, cv_error *err)
{
    int64_t every_n_steps = r->config->checkpoint.every_n_steps;
    if (every_n_steps == 0 || r->at->step % every_n_steps != 0)
        return true;

    if (!cv_session_check(r->session, &r->feed.base, err))
        return false;
    return save_last(r, err);
}

static bool epoch_has_steps_left(const run *r, int64_t batches)
{
    return r->at->batch < batches && r->at->step < r->config->trainer.max_steps;
}

static bool train_steps(run *r, int64_t batches, cv_progress *progress, cv_error *err)
{
    if (!vote_on_stopping(r, err))
        return false;

    while (!cv_stop_is_agreed(&r->stop) && epoch_has_steps_left(r, batches)) {
        if (!train_and_log_step(r, batches, err))
            return false;
        enforce_deadline(r);

        if (!save_if_due(r, err))
            return false;
        if (!vote_on_stopping(r, err))
            return false;
        cv_progress_update(progress, cv_tally_progress(training_tally(r), r->at->batch));
    }

    /* The time limit cuts only work that is left, so a run whose last step overran it is still complete. */
    if (!epoch_has_steps_left(r, batches))
        r->stop.is_out_of_time = false;
    return true;
}

static bool train_epoch(run *r, int64_t batches, cv_error *err)
{
    cv_progress progress;
    begin_progress(r, &progress, batches);
    bool ok = train_steps(r, batches, &progress, err);
    cv_progress_end(&progress);

    return ok && cv_session_check(r->session, &r->feed.base, err);
}

/* Ending an epoch */

/* The epoch is saved first, so that nothing that goes wrong in validation can cost it. Resuming then validates it. */
static bool validate(run *r, cv_results *results, cv_error *err)
{
    if (r->saved_step != r->at->step && !save_last(r, err))
        return false;
    if (!vote_on_stopping(r, err))
        return false;
    if (cv_stop_is_agreed(&r->stop))
        return true;

    if (!cv_split_evaluation_run(&r->validation, "validation", &r->stop, results, err)) {
        cv_error_append(err, "; this was in validation, and the training before it is saved for --resume");
        return false;
    }
    return true;
}

static void close_epoch(run *r, const cv_log_row *row)
{
    cv_monitors_observe(&r->monitors, r->config, row);

    for (int i = 0; i < r->session->phase_count; i++) {
        cv_phase *phase = r->session->phases[i];
        cv_phase_observe(phase, cv_monitored_value(&phase->config->schedule.monitor, row));
    }
    cv_session_end_epoch(r->session);
}

static bool record_epoch(run *r, const cv_log_row *row, bool is_provisional, cv_error *err)
{
    bool is_best = cv_monitors_find_best(&r->monitors, r->config, row);
    if (!is_provisional)
        close_epoch(r, row);

    if (!cv_recorder_add_epoch(&r->recorder, r->label, row, is_best, err))
        return false;

    /* A longer run will need the best epoch that was not provisional. */
    bool keeps_earlier = is_provisional && r->monitors.best.epoch > 0;
    if (is_best && !cv_recorder_save_best(&r->recorder, keeps_earlier, err))
        return false;

    if (!cv_recorder_keep_epoch(&r->recorder, row, is_provisional, err))
        return false;
    return save_last(r, err);
}

/* `*is_closed` is whether the run may go on to another epoch. */
static bool run_epoch(run *r, bool *is_closed, cv_error *err)
{
    const cv_trainer_config *trainer = &r->config->trainer;
    double start = cv_seconds();
    *is_closed = false;

    int64_t batches;
    if (!cv_session_seek(r->session, &r->feed.base, &batches, err))
        return false;
    if (batches == 0)
        cv_log("warning: " CV_NO_FULL_BATCH, r->at->epoch + 1);
    if (!train_epoch(r, batches, err))
        return false;

    bool validation_is_due = (r->at->epoch + 1) % trainer->check_val_every_n_epoch == 0;
    bool is_last = r->at->epoch + 1 >= trainer->max_epochs || r->at->step >= trainer->max_steps;
    cv_log_row row = {
        .epoch = r->at->epoch + 1,
        .step = r->at->step,
        .rate = cv_session_main_phase(r->session)->first_rate,
        .is_validated = r->config->validates && (validation_is_due || is_last),
    };
    if (row.is_validated && !cv_stop_is_agreed(&r->stop) && !validate(r, &row.measured[CV_VAL], err))
        return false;
    if (cv_stop_is_agreed(&r->stop))
        return save_last(r, err);
    enforce_deadline(r);

    row.seconds = cv_seconds() - start;
    if (!cv_session_results(r->session, &row.measured[CV_TRAIN], err))
        return false;
    for (int i = 0; i < r->session->phase_count; i++)
        row.gradient_norms[i] = cv_phase_gradient_norm(r->session->phases[i]);

    bool is_provisional = r->at->batch < batches || (row.is_validated && !validation_is_due);
    *is_closed = !is_provisional;
    return record_epoch(r, &row, is_provisional, err);
}

static bool is_finished(const run *r)
{
    const cv_trainer_config *trainer = &r->config->trainer;
    if (cv_monitors_stop_early(&r->monitors, r->config))
        return true;

    /* An epoch that has had all its steps may still lack its validation and its row. */
    bool has_no_steps_left = r->at->step >= trainer->max_steps && r->at->batch == 0;
    return has_no_steps_left || r->at->epoch >= trainer->max_epochs;
}

/* Starting and concluding */

static cv_run_state state_of(run *r, const cv_fit_request *request)
{
    return (cv_run_state){
        .experiment = r->experiment,
        .spec = request->stored_spec,
        .session = r->session,
        .monitors = &r->monitors,
    };
}

static bool fill_tensors(run *r, const cv_fit_request *request, cv_error *err)
{
    cv_safetensors *file = NULL;
    if (!cv_share_safetensors(request->rank.transport, request->resume, &file, err))
        return false;
    if (!file)
        return cv_start_tensors(r->session, r->experiment, err);

    cv_run_state state = state_of(r, request);
    bool ok = cv_checkpoint_restore(&state, file, err);
    cv_safetensors_free(file);
    return ok;
}

static void introduce(const run *r, const cv_fit_request *request)
{
    const cv_backend *backend = request->rank.backend;
    int ranks = request->rank.transport->ranks;
    int64_t parameters = cv_store_count_parameters(&r->session->context.store, -1);

    cv_log("%s: %" PRId64 " parameters, %" PRId64 " samples, %d rank%s of %d thread%s on %s (%s), into %s",
           r->config->name, parameters, r->feed.samples.count, ranks, ranks == 1 ? "" : "s", backend->threads,
           backend->threads == 1 ? "" : "s", backend->device, backend->instruction_set, request->folder);
    if (request->resume)
        cv_log("resuming from %s, after step %" PRId64, request->resume, r->at->step);
}

static bool start(run *r, const cv_fit_request *request, cv_error *err)
{
    if (!cv_client_open_training(r->session, r->experiment, CV_TRAIN, &r->feed, err))
        return false;
    if (r->config->validates && !cv_split_evaluation_open(&r->validation, r->session, r->experiment, CV_VAL, err))
        return false;
    if (!fill_tensors(r, request, err))
        return false;
    if (request->rank.transport->rank != 0)
        return true;

    if (!cv_recorder_open(&r->recorder, state_of(r, request), request->folder, request->workers, err))
        return false;
    introduce(r, request);

    /* A run resumed from another folder's checkpoint may have nothing left to do, and must still have one. */
    if (request->resume && !cv_equal(request->resume, r->recorder.folder.last))
        return save_last(r, err);
    return cv_recorder_summarise(&r->recorder, "running", NULL, err);
}

static const char *final_status(const run *r)
{
    if (r->stop.signal)
        return "interrupted";
    if (r->stop.is_out_of_time)
        return "out_of_time";
    return cv_monitors_stop_early(&r->monitors, r->config) ? "early_stopped" : "completed";
}

static json_t *conclude(run *r, cv_error *err)
{
    json_t *summary = NULL;
    if (!cv_recorder_summarise(&r->recorder, final_status(r), &summary, err))
        return NULL;

    /* The other ranks wait, so that under a launcher none exits before the files are whole. */
    int signal = r->stop.signal;
    if (!cv_comm_max(r->session->context.placement.comm, &signal, err)) {
        json_decref(summary);
        return NULL;
    }

    if (r->recorder.is_open)
        json_object_set_new(summary, "folder", json_string(r->recorder.folder.path));
    if (signal)
        json_object_set_new(summary, "signal", json_integer(signal));
    return summary;
}

static json_t *run_to_the_end(run *r, const cv_fit_request *request, cv_error *err)
{
    if (!start(r, request, err))
        return NULL;

    bool may_go_on = true;
    while (may_go_on && !is_finished(r))
        if (!run_epoch(r, &may_go_on, err))
            return NULL;
    return conclude(r, err);
}

json_t *cv_fit(const cv_fit_request *request, cv_error *err)
{
    double deadline = cv_seconds() + request->experiment->config->trainer.max_time;
    cv_session *session = cv_client_open_session(request->experiment, request->rank, err);
    if (!session)
        return NULL;

    run r = {
        .experiment = request->experiment,
        .config = request->experiment->config,
        .session = session,
        .at = &session->position,
        .saved_step = -1,
        .stop = request->stop,
        .deadline = deadline,
    };
    json_t *summary = run_to_the_end(&r, request, err);

    cv_recorder_close(&r.recorder);
    cv_split_evaluation_close(&r.validation);
    cv_split_feed_stop(&r.feed);
    cv_session_free(session);
    return summary;
}
