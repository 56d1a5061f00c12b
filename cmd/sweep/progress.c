/* The time left takes all runs to be equally long. How far one has got is in its summary, as of its last checkpoint. */
#include "sweep/progress.h"

#include "base/log.h"
#include "base/os/clock.h"
#include "formats/paths.h"
#include "study/json.h"

#include <math.h>
#include <stdio.h>

static json_t *read_summary(const cv_sweep_plan *plan, int run)
{
    return json_load_file(cv_path_in(plan->study.runs[run].folder, "summary.json").text, 0, NULL);
}

static double share_done(const cv_sweep_plan *plan, int run)
{
    const cv_trainer_config *trainer = &plan->trainers[run];
    json_t *summary = read_summary(plan, run);
    double of_epochs = cv_number_at(summary, "epochs") / (double)trainer->max_epochs;
    double of_steps = cv_number_at(summary, "steps") / (double)trainer->max_steps;
    bool has_stopped_early = cv_equal(cv_text_at(summary, "status"), "early_stopped");
    json_decref(summary);

    return has_stopped_early ? 1 : fmin(1, fmax(of_epochs, of_steps));
}

static double count_done(const cv_sweep_progress *progress)
{
    double done = 0;
    for (int i = 0; i < progress->plan->chosen_count; i++)
        done += progress->shares[progress->plan->chosen[i]];
    return done;
}

bool cv_sweep_progress_begin(cv_sweep_progress *progress, cv_sweep_plan *plan, cv_error *err)
{
    *progress = (cv_sweep_progress){.plan = plan, .started_at = cv_seconds(), .shown_at = cv_seconds()};
    progress->shares = cv_arena_alloc(&plan->arena, plan->study.run_count, sizeof(double), err);
    progress->is_running = cv_arena_alloc(&plan->arena, plan->study.run_count, sizeof(bool), err);
    if (!progress->shares || !progress->is_running)
        return false;

    for (int i = 0; i < plan->chosen_count; i++)
        progress->shares[plan->chosen[i]] = share_done(plan, plan->chosen[i]);
    progress->first_done = count_done(progress);
    return true;
}

/* Such as "3/12 runs done, 4 min 10 s left". */
static cv_short_text describe(cv_sweep_progress *progress)
{
    const double least_for_an_estimate = 1e-6; /* runs; one of unlimited length never gets so far */

    const cv_sweep_plan *plan = progress->plan;
    for (int run = 0; run < plan->study.run_count; run++)
        if (progress->is_running[run])
            progress->shares[run] = share_done(plan, run);

    cv_short_text line;
    int length = snprintf(line.text, sizeof line.text, "%d/%d runs done", progress->ended, plan->chosen_count);

    double done = count_done(progress);
    double gained = done - progress->first_done;
    if (gained > least_for_an_estimate && progress->ended < plan->chosen_count) {
        double seconds_left = (cv_seconds() - progress->started_at) * (plan->chosen_count - done) / gained;
        snprintf(line.text + length, sizeof line.text - length, ", %.40s left", cv_seconds_text(seconds_left).text);
    }
    return line;
}

void cv_sweep_progress_start_run(cv_sweep_progress *progress, int run)
{
    progress->is_running[run] = true;
}

void cv_sweep_progress_end_run(cv_sweep_progress *progress, int run, const cv_error *outcome)
{
    const char *name = progress->plan->study.runs[run].name;
    progress->is_running[run] = false;
    if (cv_log_is_muted())
        return;
    cv_log_status("");

    if (outcome->status > CV_SIGNALLED) {
        cv_log("%s: interrupted", name);
        return;
    }
    progress->shares[run] = 1;
    progress->ended++;
    progress->shown_at = cv_seconds();

    json_t *summary = read_summary(progress->plan, run);
    const char *status = outcome->status == CV_OK ? cv_text_at(summary, "status") : "failed";
    cv_log("%s: %s; %s", name, status, describe(progress).text);
    json_decref(summary);
}

void cv_sweep_progress_update(cv_sweep_progress *progress)
{
    const double seconds_on_a_terminal = 0.5;
    const double seconds_in_a_log = 60;

    bool is_on_terminal = cv_log_columns() > 0;
    double interval = is_on_terminal ? seconds_on_a_terminal : seconds_in_a_log;
    if (cv_log_is_muted() || cv_seconds() - progress->shown_at < interval)
        return;
    progress->shown_at = cv_seconds();

    if (is_on_terminal)
        cv_log_status(describe(progress).text);
    else
        cv_log("%s", describe(progress).text);
}

void cv_sweep_progress_end(void)
{
    if (!cv_log_is_muted())
        cv_log_status("");
}
