#include "run/recorder.h"
#include "run/client.h"
#include "run/epochs/kept_epochs.h"

bool cv_recorder_open(cv_recorder *recorder, cv_run_state run, const char *folder, json_t *workers, cv_error *err)
{
    *recorder = (cv_recorder){.is_open = true, .run = run, .workers = workers};
    if (!cv_run_folder_name(&recorder->folder, folder, &run.experiment->arena, err))
        return false;
    if (!cv_top_epochs_open(&recorder->top_epochs, run.experiment->config, recorder->folder.log, err))
        return false;
    return cv_events_open(&recorder->events, folder, run.experiment->config, err);
}

void cv_recorder_close(cv_recorder *recorder)
{
    cv_events_close(&recorder->events);
    cv_top_epochs_close(&recorder->top_epochs);
}

bool cv_recorder_add_step(cv_recorder *recorder, double loss, double rate, cv_error *err)
{
    if (!recorder->is_open)
        return true;
    return cv_events_add_step(&recorder->events, recorder->run.session->position.step, loss, rate, err);
}

bool cv_recorder_add_epoch(cv_recorder *recorder, const char *label, const cv_log_row *row, bool is_best, cv_error *err)
{
    if (!recorder->is_open)
        return true;

    const cv_config *config = recorder->run.experiment->config;
    cv_progress_row(label, config, row, is_best);
    if (!cv_log_file_append(recorder->folder.log, config, row, err))
        return false;
    cv_events_add_epoch(&recorder->events, config, row);
    return true;
}

bool cv_recorder_save_best(const cv_recorder *recorder, bool keeps_earlier, cv_error *err)
{
    if (!recorder->is_open)
        return true;

    if (keeps_earlier && !cv_run_folder_keep_best(&recorder->folder, err))
        return false;
    return cv_checkpoint_write(&recorder->run, recorder->folder.best, err);
}

bool cv_recorder_keep_epoch(cv_recorder *recorder, const cv_log_row *row, bool is_provisional, cv_error *err)
{
    if (!recorder->is_open)
        return true;
    return cv_kept_epochs_update(&recorder->run, recorder->folder.path, &recorder->top_epochs, row, is_provisional,
                                 err);
}

bool cv_recorder_save_last(cv_recorder *recorder, cv_error *err)
{
    if (!recorder->is_open)
        return true;

    if (!cv_events_flush(&recorder->events, err))
        return false;
    if (!cv_checkpoint_write(&recorder->run, recorder->folder.last, err))
        return false;
    return cv_recorder_summarise(recorder, "running", NULL, err);
}

static json_t *make_summary(const cv_recorder *recorder, const char *status, cv_error *err)
{
    const cv_session *session = recorder->run.session;
    cv_short_text digest;
    if (!cv_store_digest(&session->context.store, &digest, err))
        return NULL;

    /* A provisional epoch is in the log, but not among those that the session has finished. */
    json_t *last_row = cv_log_file_last_row(recorder->folder.log);
    json_int_t epochs = cv_max(session->position.epoch, json_integer_value(json_object_get(last_row, "epoch")));

    json_t *summary = json_pack("{s:s, s:I, s:I, s:s, s:o, s:O}", "status", status, "epochs", epochs, "steps",
                                (json_int_t)session->position.step, "digest", digest.text, "metrics", last_row,
                                "workers", recorder->workers);
    if (!summary) {
        cv_fail(err, "out of memory");
        return NULL;
    }

    if (session->context.engine_count > 0)
        json_object_set_new(summary, "engines", cv_session_engines_json(session));
    return summary;
}

bool cv_recorder_summarise(const cv_recorder *recorder, const char *status, json_t **summary, cv_error *err)
{
    json_t *made = recorder->is_open ? make_summary(recorder, status, err) : json_object();
    if (!made)
        return false;

    bool ok = !recorder->is_open || cv_run_folder_write_summary(&recorder->folder, json_incref(made), err);
    if (ok && summary)
        *summary = made;
    else
        json_decref(made);
    return ok;
}
