/* The fit loop. All ranks run it and decide alike; rank 0 also writes the files.
 *
 * An epoch is provisional if the run's length cuts it short, or has it validated out of turn. It is logged and saved,
 * but left open and kept out of the patience count and the best value, so that a longer run resumed from it is the
 * same as one that was never cut. */
#include "run/events.h"
#include "run/run_folder.h"
#include "train/checkpoint.h"

#include <math.h>

typedef struct {
    cv_trainer *t;
    cv_experiment *e;
    cv_run_folder folder; /* has a path on rank 0 alone */
    const char *stored_spec;
    cv_events events;
    int64_t max_epochs, max_steps;
    int64_t saved_step;
    int signal;
    char label[64];
} run;

static bool has_stalled(const run *r)
{
    const cv_early_stopping_config *stopping = &r->e->config->early_stopping;
    return stopping->is_on && r->t->counters.stalls >= cv_max(1, stopping->patience);
}

static bool is_finished(const run *r)
{
    const cv_counters *at = &r->t->counters;
    return has_stalled(r) || at->epoch >= r->max_epochs || (at->step >= r->max_steps && at->batch == 0);
}

static json_t *make_summary(const run *r, const char *status, cv_error *err)
{
    const cv_trainer *t = r->t;
    cv_short_text digest;
    if (!cv_state_digest(t, &digest, err))
        return NULL;
    json_t *row = cv_log_file_last_row(r->folder.log);
    json_int_t epochs = cv_max(t->counters.epoch, json_integer_value(json_object_get(row, "epoch")));
    json_t *summary =
        json_pack("{sssIsIsssosO}", "status", status, "epochs", epochs, "steps", (json_int_t)t->counters.step, "digest",
                  digest.text, "metrics", row, "workers", cv_worker_reports(t->worker));
    if (!summary)
        cv_fail(err, "out of memory");
    if (json_array_size(t->engines))
        json_object_set(summary, "engines", t->engines);
    return summary;
}

static bool report_running(run *r, cv_error *err)
{
    json_t *summary = make_summary(r, "running", err);
    return summary && cv_run_folder_write_summary(&r->folder, summary, err);
}

static bool save_last(run *r, cv_error *err)
{
    r->saved_step = r->t->counters.step;
    return !r->folder.path ||
           (cv_events_flush(&r->events, err) && cv_checkpoint_write(r->t, r->stored_spec, r->folder.last, err) &&
            report_running(r, err));
}

/* Also a barrier: no rank starts a step, which might fail and end the run, while rank 0 is still saving. */
static bool vote_on_stopping(run *r, cv_error *err)
{
    r->signal = cv_worker_stop_signal(r->t->worker);
    return cv_comm_max(r->t->comm, &r->signal, err);
}

static void begin_progress(run *r, cv_progress *progress, int64_t batches)
{
    const cv_counters *at = &r->t->counters;
    snprintf(r->label, sizeof r->label, r->max_epochs < INT64_MAX ? "epoch %" PRId64 "/%" PRId64 : "epoch %" PRId64,
             at->epoch + 1, r->max_epochs);
    double by_epochs = (double)(r->max_epochs - at->epoch) * (double)batches;
    double by_steps =
        (double)at->batch + (double)(r->max_steps - at->step) * (double)r->e->config->trainer.accumulate_grad_batches;
    int64_t end = (int64_t)fmin(fmin(by_epochs, by_steps), 0x1p60);
    cv_progress_begin(progress, r->label, cv_pass_progress(&r->t->main, at->batch), cv_min(end, batches),
                      cv_max(0, end - batches));
}

/* The loss since the last call is what the epoch's sums have grown by. A GPU's are fetched only now and then. */
static bool log_step(run *r, double sums[2], double rate, cv_error *err)
{
    const double *now = r->t->main.tally.sums, loss = (now[0] - sums[0]) / (now[1] - sums[1]);
    memcpy(sums, now, 2 * sizeof(double));
    return cv_events_add_step(&r->events, r->t->counters.step, loss, rate, err);
}

static bool train_epoch(run *r, int64_t batches, cv_error *err)
{
    cv_trainer *t = r->t;
    const cv_counters *at = &t->counters;
    int64_t period = r->e->config->checkpoint.every_n_steps;
    cv_progress progress;
    begin_progress(r, &progress, batches);
    double sums[] = {t->main.tally.sums[0], t->main.tally.sums[1]};
    bool ok = vote_on_stopping(r, err);
    while (ok && !r->signal && at->batch < batches && at->step < r->max_steps) {
        double rate = cv_trainer_rate(t);
        ok = cv_trainer_step(t, batches, err) && log_step(r, sums, rate, err) &&
             (!period || at->step % period || (cv_trainer_check(t, err) && save_last(r, err))) &&
             vote_on_stopping(r, err);
        if (ok)
            cv_progress_update(&progress, cv_pass_progress(&t->main, at->batch));
    }
    cv_progress_end(&progress);
    return ok && cv_trainer_check(t, err);
}

/* NaN if the row does not have it. */
static double monitored(const cv_monitor *monitor, const cv_log_row *row)
{
    return monitor->split == CV_VAL && !row->is_validated ? NAN : row->measured[monitor->split].values[monitor->index];
}

static bool improves(const cv_monitor *monitor, double value, bool has_best, double best, double margin)
{
    return isfinite(value) && (!has_best || (monitor->maximises ? value - margin > best : value + margin < best));
}

static void close_epoch(run *r, const cv_log_row *row, bool is_best)
{
    cv_trainer *t = r->t;
    cv_counters *at = &t->counters;
    const cv_early_stopping_config *stopping = &r->e->config->early_stopping;
    if (is_best) {
        at->best_epoch = row->epoch;
        t->marks.best = monitored(&r->e->config->checkpoint.monitor, row);
    }
    if (stopping->is_on && (row->is_validated || !r->e->config->validates)) {
        double value = monitored(&r->e->config->early_stopping.monitor, row);
        bool has_improved = improves(&r->e->config->early_stopping.monitor, value, at->checks > at->stalls,
                                     t->marks.stopping_best, stopping->min_delta);
        at->checks++;
        at->stalls = has_improved ? 0 : at->stalls + 1;
        if (has_improved)
            t->marks.stopping_best = value;
    }
    if (r->e->config->schedule.def && !r->e->config->schedule.def->rate)
        cv_trainer_note_plateau(t, monitored(&r->e->config->schedule.monitor, row));
    at->epoch++;
    at->batch = 0;
    cv_pass_reset(&t->main);
}

static bool record_epoch(run *r, const cv_log_row *row, bool is_provisional, cv_error *err)
{
    cv_trainer *t = r->t;
    bool is_best = improves(&r->e->config->checkpoint.monitor, monitored(&r->e->config->checkpoint.monitor, row),
                            t->counters.best_epoch > 0, t->marks.best, 0);
    if (!is_provisional)
        close_epoch(r, row, is_best);
    if (!r->folder.path)
        return true;
    cv_progress_row(r->label, r->e->config, row, is_best);
    if (!cv_log_file_append(r->folder.log, r->e->config, row, err))
        return false;
    cv_events_add_epoch(&r->events, r->e->config, row);
    if (is_best && is_provisional && t->counters.best_epoch && !cv_run_folder_keep_best(&r->folder, err))
        return false;
    return (!is_best || cv_checkpoint_write(t, r->stored_spec, r->folder.best, err)) && save_last(r, err);
}

/* The epoch is saved first, so that nothing that goes wrong in validation can cost it. Resuming then validates it. */
static bool validate(run *r, cv_figures *figures, cv_error *err)
{
    cv_trainer *t = r->t;
    if (r->saved_step != t->counters.step && !save_last(r, err))
        return false;
    if (!vote_on_stopping(r, err))
        return false;

    if (r->signal || cv_pass_measure(&t->validation, t, "validation", figures, &r->signal, err))
        return true;
    cv_error_append(err, "; this was in validation, and the training before it is saved for --resume");
    return false;
}

static bool run_epochs(run *r, cv_error *err)
{
    cv_trainer *t = r->t;
    const cv_counters *at = &t->counters;
    for (bool is_provisional = false; !is_provisional && !is_finished(r);) {
        double start = cv_seconds();
        int64_t batches = cv_loader_seek(t->main.loader, at->epoch, at->batch);
        if (!batches)
            cv_log("warning: " CV_NO_FULL_BATCH, at->epoch + 1);
        if (!train_epoch(r, batches, err))
            return false;
        bool is_due = (at->epoch + 1) % r->e->config->trainer.check_val_every_n_epoch == 0;
        bool is_last = at->epoch + 1 >= r->max_epochs || at->step >= r->max_steps;
        cv_log_row row = {at->epoch + 1, at->step, t->marks.first_rate,
                          .is_validated = r->e->config->validates && (is_due || is_last)};
        if (!r->signal && row.is_validated && !validate(r, &row.measured[CV_VAL], err))
            return false;
        if (r->signal)
            return save_last(r, err);
        is_provisional = at->batch < batches || (row.is_validated && !is_due);
        row.seconds = cv_seconds() - start;
        if (!cv_pass_figures(&t->main, t, &row.measured[CV_TRAIN], err) || !record_epoch(r, &row, is_provisional, err))
            return false;
    }
    return true;
}

static void introduce(const run *r, const char *resumed)
{
    const cv_trainer *t = r->t;
    cv_log("%s: %" PRId64 " parameters, %" PRId64 " samples, %d rank%s of %d thread%s on %s (%s), into %s",
           r->e->config->name, cv_network_parameters(t->main.network, -1), r->e->splits[CV_TRAIN].samples,
           t->transport->ranks, t->transport->ranks == 1 ? "" : "s", t->backend->threads,
           t->backend->threads == 1 ? "" : "s", t->backend->device, t->backend->instruction_set, r->folder.path);
    if (resumed)
        cv_log("resuming from %s, after step %" PRId64, resumed, t->counters.step);
}

static bool start(run *r, const char *resume, cv_error *err)
{
    cv_trainer *t = r->t;
    cv_safetensors *file = NULL;
    bool ok = (!r->e->config->validates || cv_pass_open(&t->validation, t, CV_VAL, CV_FOR_EVALUATION, err)) &&
              cv_state_fetch(t, resume, &file, err) &&
              (file ? cv_checkpoint_restore(t, file, err) : cv_state_initialise(t, err));
    cv_safetensors_free(file);
    if (!ok || !r->folder.path)
        return ok;
    if (!cv_events_open(&r->events, r->folder.path, r->e->config, err))
        return false;
    introduce(r, resume);
    /* A run resumed from another folder's checkpoint may have nothing left to do, and must still have one. */
    return resume && !cv_equal(resume, r->folder.last) ? save_last(r, err) : report_running(r, err);
}

static json_t *conclude(run *r, cv_error *err)
{
    json_t *summary = json_object();
    if (r->folder.path) {
        json_decref(summary);
        summary = make_summary(r, r->signal ? "interrupted" : has_stalled(r) ? "early_stopped" : "completed", err);
        if (!summary)
            return NULL;
    }
    /* The other ranks wait, so that under a launcher none exits before the files are whole. */
    int signal = r->signal;
    if ((r->folder.path && !cv_run_folder_write_summary(&r->folder, json_incref(summary), err)) ||
        !cv_comm_max(r->t->comm, &signal, err)) {
        json_decref(summary);
        return NULL;
    }
    if (r->folder.path)
        json_object_set_new(summary, "folder", json_string(r->folder.path));
    if (signal)
        json_object_set_new(summary, "signal", json_integer(signal));
    return summary;
}

json_t *cv_fit_job(cv_worker *worker, cv_experiment *e, const json_t *task, cv_error *err)
{
    run r = {.e = e, .saved_step = -1, .stored_spec = json_string_value(json_object_get(task, "stored_spec"))};
    r.max_epochs = e->config->trainer.max_epochs;
    r.max_steps = e->config->trainer.max_steps;
    if (cv_worker_transport(worker)->rank == 0 &&
        !cv_run_folder_name(&r.folder, json_string_value(json_object_get(task, "folder")), &e->arena, err))
        return NULL;
    r.t = cv_trainer_create(worker, e, CV_TRAIN, CV_FOR_TRAINING, err);
    json_t *result = r.t && start(&r, json_string_value(json_object_get(task, "resume")), err) && run_epochs(&r, err)
                         ? conclude(&r, err)
                         : NULL;
    cv_events_close(&r.events);
    cv_trainer_free(r.t);
    return result;
}
