/* cvtrain sweep: checks every combination of some keys' values, fits each, and prints their table. */
#include "base/log.h"
#include "base/os/clock.h"
#include "base/os/file.h"
#include "cli/invocation.h"
#include "study/table.h"
#include "sweep/folder.h"
#include "sweep/jobs.h"
#include "sweep/progress.h"
#include "sweep/run.h"

#include <math.h>
#include <signal.h>

/* Checking */

/* Nothing that is checked depends on `seed`, so one run stands for those that differ from it only in that. */
static bool needs_check(const cv_sweep_plan *plan, int run)
{
    if (plan->chosen_count == 1 || cv_folder_exists(plan->study.runs[run].folder))
        return true;

    for (int i = 0; i < plan->sweep.key_count; i++) {
        const cv_swept_key *swept = &plan->sweep.keys[i];
        if (cv_equal(swept->key, "seed"))
            return cv_sweep_value(&plan->sweep, run, i) == swept->values[0];
    }
    return true;
}

static bool check_run(void *plan, int run, int job, cv_error *err)
{
    return cv_sweep_check_run(plan, run, err);
}

static bool check_runs(cv_sweep_plan *plan, cv_error *err)
{
    int *runs = cv_arena_alloc(&plan->arena, plan->chosen_count, sizeof(int), err);
    if (!runs)
        return false;

    cv_jobs jobs = {.tasks = runs, .job_count = plan->jobs, .context = plan, .work = check_run};
    for (int i = 0; i < plan->chosen_count; i++)
        if (needs_check(plan, plan->chosen[i]))
            runs[jobs.task_count++] = plan->chosen[i];
    return cv_jobs_run(&jobs, err);
}

/* Training */

typedef struct {
    cv_sweep_plan *plan;
    cv_sweep_progress progress;

    bool table_is_stale;
    double table_is_due_at; /* by cv_seconds */

    int failures;
    cv_error first_failure;
} sweeper;

static bool do_run(void *context, int run, int job, cv_error *err)
{
    const sweeper *s = context;
    return cv_sweep_do_run(s->plan, run, job, err);
}

static void note_start(void *context, int run)
{
    sweeper *s = context;
    cv_sweep_progress_start_run(&s->progress, run);
    s->table_is_stale = true;
}

static void note_end(void *context, int run, const cv_error *outcome)
{
    sweeper *s = context;
    cv_sweep_progress_end_run(&s->progress, run, outcome);
    s->table_is_stale = true;
    if (outcome->status == CV_OK)
        return;

    if (outcome->status < CV_SIGNALLED)
        cv_sweep_folder_mark_failed(s->plan, run, outcome);
    if (s->failures++ == 0) {
        s->first_failure = *outcome;
        cv_error_prefix(&s->first_failure, "%s", s->plan->study.runs[run].name);
    }
}

/* The table takes as long as the sweep is large, so it waits until it has cost only a small share of the time. If it
 * cannot be written now, the runs go on, and the last try reports it. */
static void keep_up_to_date(void *context)
{
    const double least_seconds = 1;
    const double seconds_for_each_spent = 50;

    sweeper *s = context;
    cv_sweep_progress_update(&s->progress);
    double start = cv_seconds();
    if (!s->table_is_stale || start < s->table_is_due_at)
        return;

    cv_error ignored;
    s->table_is_stale = !cv_sweep_folder_update(s->plan, &ignored);
    s->table_is_due_at = start + fmax(least_seconds, seconds_for_each_spent * (cv_seconds() - start));
}

static bool do_runs(sweeper *s, cv_error *err)
{
    cv_sweep_plan *plan = s->plan;
    if (!cv_sweep_progress_begin(&s->progress, plan, err))
        return false;

    s->table_is_due_at = cv_seconds() + 1;
    cv_jobs jobs = {
        .tasks = plan->chosen,
        .task_count = plan->chosen_count,
        .job_count = plan->jobs,
        .context = s,
        .work = do_run,
        .started = note_start,
        .ended = note_end,
        .tick = keep_up_to_date,
    };
    bool ok = cv_jobs_run(&jobs, err);
    cv_sweep_progress_end();

    if (!ok && err->status > CV_SIGNALLED)
        cv_error_append(err, "; to go on, run the same command with --resume");
    return cv_sweep_folder_update(plan, err) && ok;
}

/* Printing */

static bool print_table(cv_sweep_plan *plan, cv_error *err)
{
    cv_study_table table = {0};
    const char *caption = NULL;
    if (cv_study_compare(&plan->study, err) && cv_study_table_make(&table, &plan->study, err))
        caption = cv_study_table_caption(&table, err);

    bool ok = caption && cv_study_table_print(stdout, &table, err);
    if (ok)
        printf("\n%s\nThe runs and sweep.csv are in %s\n", caption, plan->folder);
    cv_arena_free(&table.arena);
    return ok;
}

static void list_runs(const cv_sweep_plan *plan)
{
    for (int i = 0; i < plan->chosen_count; i++)
        printf("%d %s\n", plan->chosen[i], plan->study.runs[plan->chosen[i]].folder);
}

static bool report_failures(const sweeper *s, cv_error *err)
{
    if (s->failures == 0)
        return true;

    fflush(stdout);
    if (s->failures == 1)
        return cv_fail(err, "a run did not finish: %s", s->first_failure.message);
    return cv_fail(err, "%d runs did not finish, and sweep.csv has their causes; the first was %s", s->failures,
                   s->first_failure.message);
}

static bool carry_out(cv_sweep_plan *plan, cv_error *err)
{
    if (!cv_sweep_folder_check(plan, err))
        return false;
    if (!check_runs(plan, err))
        return false;
    if (cv_option_is_given(plan->invocation, "dry-run")) {
        list_runs(plan);
        return true;
    }

    if (!cv_sweep_folder_make(plan, err))
        return false;
    cv_log("%d run%s, %d at a time, into %s", plan->chosen_count, plan->chosen_count == 1 ? "" : "s", plan->jobs,
           plan->folder);
    sweeper s = {.plan = plan};
    if (!do_runs(&s, err))
        return false;

    if (cv_option_is_given(plan->invocation, "index"))
        list_runs(plan);
    else if (!print_table(plan, err))
        return false;
    return report_failures(&s, err);
}

static int run_sweep(const cv_invocation *invocation, cv_error *err)
{
    signal(SIGPIPE, SIG_IGN); /* a closed log must not end the runs */

    cv_sweep_plan plan = {0};
    bool ok = cv_sweep_plan_make(&plan, invocation, err) && carry_out(&plan, err);
    cv_sweep_plan_close(&plan);
    return ok ? CV_OK : CV_COMMAND_ERROR;
}

const cv_command cv_command_sweep = {
    .name = "sweep",
    .summary = "Train each combination of some keys' values, and print their table.",
    .details = "Commas separate values, as in seed=0,1,2 optimizer.lr=1e-3,1e-2. Several specs are compared too.\n"
               "The table has the mean and deviation over `seed` and `fold`, and DIR/sweep.csv has each run.\n"
               "Each run has the bytes of the same `fit` alone. Ctrl-C saves them all.",
    .operand = "SPEC",
    .operand_repeats = true,
    .options =
        {
            {"out", "DIR", .help = "The folder for the runs and the table."},
            {"jobs", "N", .help = "Runs at a time, which share out the cores or GPUs; 1 if left out."},
            {"resume", .help = "Go on with the runs that the folder has, and start the rest."},
            {"index", "I", .help = "Do only this run, counted from 0, as a task of a Slurm array does."},
            {"dry-run", .help = "Check every run and list it, but train none."},
            CV_DEVICE_OPTIONS,
            CV_QUIET_OPTION,
        },
    .run = run_sweep,
};
