/* cvtrain fit: checks all that it can, gives advice, prepares the run folder, and launches the training. */
#include "fit/fit.h"

#include "base/log.h"
#include "base/os/file.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "cli/ranks.h"
#include "fit/checks.h"
#include "run/files/classes.h"
#include "run/files/run_folder.h"
#include "run/fit.h"
#include "run/setup/dry_run.h"
#include "run/setup/prepare.h"
#include "run/setup/resume.h"
#include "run/setup/splits.h"
#include "run/setup/start.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

/* Threads can share a slice, but ranks cannot. */
static void advise_on_slices(const cv_site *site, const cv_experiment *e)
{
    int ranks = cv_site_ranks(site, e->ranks);
    if (ranks <= e->slices)
        return;

    bool is_limited_by_batch = e->slices == e->config->data.batch_size;
    cv_log("note: a batch has %d slice%s, so only that many of the %d ranks can work; raise trainer.slices%s to use "
           "them all",
           e->slices, plural(e->slices), ranks, is_limited_by_batch ? " and data.batch_size" : "");
}

/* The run folder, which only the lead process has. Nothing in it is made or changed until all checks have passed. */

typedef struct {
    cv_experiment *e;
    const cv_dry_run *dry;
    cv_run_request request;
    cv_run_folder folder;
    int lock;
    const char *resumed; /* the checkpoint to go on from, or NULL */
} fit;

static bool claim_folder(fit *f, cv_error *err)
{
    return cv_run_folder_claim(&f->folder, &f->request, &f->lock, &f->e->arena, err);
}

/* Under --resume, the folder's own checkpoint comes first. */
static bool look_for_own_checkpoint(fit *f, cv_error *err)
{
    if (cv_file_exists(f->folder.last)) {
        if (f->request.resume_from)
            cv_log("note: %s has a checkpoint of its own, so --resume-from is not used", f->folder.path);
        f->resumed = f->folder.last;
        return true;
    }
    if (!cv_file_exists(f->folder.best))
        return true;

    /* With `last` gone, the run starts afresh and replaces `best`. That loses nothing only if it is the same run. */
    cv_safetensors *best = cv_resume_read(f->folder.best, f->e, err);
    bool is_same_run = best != NULL;
    cv_safetensors_free(best);
    return is_same_run;
}

/* `*file` gets the checkpoint to go on from, if there is one. */
static bool check_starting_point(const fit *f, cv_safetensors **file, cv_error *err)
{
    if (!f->resumed)
        return cv_start_check(f->e, &f->dry->store, err);

    *file = cv_resume_read(f->resumed, f->e, err);
    if (!*file)
        return false;

    /* The weights that the run started from, which may have numbered its classes, need not be there any more. */
    json_t *classes = cv_classes_stored(*file);
    return !classes || cv_experiment_set_classes(f->e, classes, err);
}

bool cv_fit_check_start(cv_experiment *e, const cv_dry_run *dry, const char *folder, cv_error *err)
{
    fit f = {.e = e, .dry = dry};
    if (!cv_run_folder_name(&f.folder, folder, &e->arena, err))
        return false;
    if (!look_for_own_checkpoint(&f, err))
        return false;

    cv_safetensors *file = NULL;
    bool ok = check_starting_point(&f, &file, err);
    cv_safetensors_free(file);
    return ok;
}

static bool prepare_folder(fit *f, cv_error *err)
{
    f->resumed = f->request.resume_from;
    if (f->request.resumes) {
        if (!claim_folder(f, err))
            return false;
        if (!look_for_own_checkpoint(f, err))
            return false;
    }

    cv_safetensors *file = NULL;
    bool ok = check_starting_point(f, &file, err);
    if (ok && !f->request.resumes)
        ok = claim_folder(f, err);
    if (ok)
        ok = cv_run_prepare(&f->folder, f->e, file, err);
    cv_safetensors_free(file);
    return ok;
}

/* Launching and printing. */

static json_t *launch(const cv_invocation *invocation, fit *f, const char *stored_spec, cv_error *err)
{
    if (cv_site_is_lead(invocation->site) && !prepare_folder(f, err))
        return NULL;
    advise_on_slices(invocation->site, f->e);

    json_t *arguments =
        json_pack("{s:s?, s:s?, s:s}", "folder", f->folder.path, "resume", f->resumed, "stored_spec", stored_spec);
    json_t *summary = cv_ranks_launch(invocation, f->e, arguments, err);
    if (!summary && f->folder.path)
        cv_run_folder_mark_stopped(&f->folder, err);
    return summary;
}

static json_t *train(const cv_invocation *invocation, fit *f, cv_error *err)
{
    char *stored_spec = cv_resume_stored_spec(f->e, err);
    if (!stored_spec)
        return NULL;
    json_t *summary = launch(invocation, f, stored_spec, err);

    if (f->lock >= 0)
        close(f->lock);
    free(stored_spec);
    return summary;
}

json_t *cv_fit_train(cv_site *site, cv_experiment *e, cv_run_request request, cv_error *err)
{
    cv_dry_run *dry = cv_fit_check(site, e, err);
    if (!dry)
        return NULL;

    request.name = e->config->name;
    fit f = {.e = e, .dry = dry, .request = request, .lock = -1};
    cv_invocation invocation = {.command = cv_command_find("fit", err), .site = site};
    json_t *summary = train(&invocation, &f, err);
    cv_dry_run_free(dry);
    return summary;
}

static void print_summary(json_t *summary)
{
    const char *status = cv_result_text(summary, "status");
    bool is_out_of_time = cv_equal(status, "out_of_time");
    if (is_out_of_time)
        status = "out of time";
    if (cv_equal(status, "early_stopped"))
        status = "stopped early";
    json_int_t epochs = cv_result_integer(summary, "epochs");
    json_int_t steps = cv_result_integer(summary, "steps");
    printf("%s after %lld epoch%s and %lld step%s; the run is in %s\n", status, epochs, plural(epochs), steps,
           plural(steps), cv_result_text(summary, "folder"));

    if (is_out_of_time || json_object_get(summary, "signal")) {
        puts("to go on, run the same command with --resume");
        return;
    }

    static const char *const bookkeeping[] = {"epoch", "step", "lr", "train_samples", "val_samples", "seconds"};
    json_t *last_row = json_object_get(summary, "metrics");
    for (int i = 0; i < CV_COUNT(bookkeeping); i++)
        json_object_del(last_row, bookkeeping[i]);
    cv_print_metrics(last_row);
}

static int run_fit(const cv_invocation *invocation, cv_error *err)
{
    cv_experiment *e = cv_experiment_load(invocation->operands[0], invocation->overrides, err);
    if (!e)
        return CV_COMMAND_ERROR;

    cv_run_request request = {
        .out = cv_option_value(invocation, "out"),
        .resumes = cv_option_is_given(invocation, "resume"),
        .resume_from = cv_option_value(invocation, "resume-from"),
    };
    json_t *summary = cv_fit_train(invocation->site, e, request, err);
    cv_experiment_free(e);
    return cv_print_result(invocation, summary, print_summary);
}

/* On the ranks. */

static int poll_worker(const void *worker)
{
    return cv_worker_stop_signal(worker);
}

static json_t *fit_job(cv_worker *worker, cv_experiment *e, const json_t *arguments, cv_error *err)
{
    cv_fit_request request = {
        .experiment = e,
        .rank = cv_rank_of(worker),
        .stop = {.poll = poll_worker, .context = worker},
        .folder = cv_result_text(arguments, "folder"),
        .resume = cv_result_text(arguments, "resume"),
        .stored_spec = cv_result_text(arguments, "stored_spec"),
        .workers = cv_worker_reports(worker),
    };
    return cv_fit(&request, err);
}

const cv_command cv_command_fit = {
    .name = "fit",
    .summary = "Train the model of a YAML spec.",
    .details = "The checkpoint is the same, byte for byte, on any number of ranks and threads.\n"
               "Ctrl-C, SIGTERM, SIGHUP, SIGUSR1 and SIGUSR2 finish the step and save.\n"
               "A second Ctrl-C stops at once.",
    .operand = "SPEC",
    .options =
        {
            {"out", "DIR", .help = "The run folder; a new runs/NAME/N if left out."},
            {"resume", .help = "Go on from the folder's last checkpoint, or start if it has none."},
            {"resume-from", "CHECKPOINT", .help = "Go on from this checkpoint."},
            CV_RANK_OPTIONS,
        },
    .run = run_fit,
    .job = fit_job,
    .stops_gently = true,
};
