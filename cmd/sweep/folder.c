/* The table is made from the runs' folders alone, and is read and written under one lock. So whichever task of an array
 * writes it last has seen all that the others had done. */
#include "sweep/folder.h"

#include "base/log.h"
#include "base/os/file.h"
#include "base/os/lock.h"
#include "base/os/output.h"
#include "formats/paths.h"
#include "run/files/run_folder.h"
#include "study/table.h"

#include <errno.h>
#include <unistd.h>

/* Checking */

static bool has_value(const cv_swept_key *swept, const char *value)
{
    for (int i = 0; i < swept->count; i++)
        if (cv_equal(swept->values[i], value))
            return true;
    return false;
}

static bool have_same_keys(const cv_sweep *a, const cv_sweep *b)
{
    bool are_same = a->key_count == b->key_count;
    for (int i = 0; are_same && i < a->key_count; i++)
        are_same = cv_equal(a->keys[i].key, b->keys[i].key);
    return are_same;
}

static bool check_keeps_values(const cv_sweep_plan *plan, const cv_swept_key *earlier, const cv_swept_key *now,
                               cv_error *err)
{
    for (int i = 0; i < earlier->count; i++) {
        if (has_value(now, earlier->values[i]))
            continue;
        if (!plan->resumes)
            return cv_refuse(err, "%s already holds a sweep, with %s=%s; add --resume, or choose another --out",
                             plan->folder, earlier->key, earlier->values[i]);

        cv_log("note: the runs with %s=%s stay in %s, but leave its table", earlier->key, earlier->values[i],
               plan->folder);
    }
    return true;
}

static bool check_earlier_sweep(const cv_sweep_plan *plan, cv_arena *arena, cv_error *err)
{
    cv_sweep earlier;
    if (!cv_sweep_read(&earlier, plan->folder, arena, err))
        return false;

    if (!have_same_keys(&earlier, &plan->sweep)) {
        cv_refuse(err, "%s holds a sweep of other keys (", plan->folder);
        for (int i = 0; i < earlier.key_count; i++)
            cv_error_append(err, "%s%s", i > 0 ? ", " : "", earlier.keys[i].key);
        cv_error_append(err, "); sweep the same, in that order, or choose another --out");
        return false;
    }

    for (int i = 0; i < earlier.key_count; i++)
        if (!check_keeps_values(plan, &earlier.keys[i], &plan->sweep.keys[i], err))
            return false;
    return true;
}

static bool check_contents(const cv_sweep_plan *plan, cv_arena *arena, cv_error *err)
{
    /* The table is looked for first, since another task may write the grid and then the table at any moment. */
    cv_path table = cv_path_in(plan->folder, CV_SWEEP_TABLE);
    bool has_table = cv_file_exists(table.text);
    if (cv_is_sweep_folder(plan->folder))
        return check_earlier_sweep(plan, arena, err);

    if (has_table)
        return cv_refuse(err, "a sweep would overwrite %s, which cvtrain did not write; choose another --out",
                         table.text);
    if (cv_file_exists(cv_path_in(plan->folder, "metrics.csv").text))
        return cv_refuse(err, "%s is the folder of a run; choose another --out", plan->folder);
    return true;
}

static bool check_no_runs(const cv_sweep_plan *plan, cv_arena *arena, cv_error *err)
{
    for (int i = 0; i < plan->chosen_count; i++) {
        cv_run_folder folder;
        if (!cv_run_folder_name(&folder, plan->study.runs[plan->chosen[i]].folder, arena, err))
            return false;
        if (cv_file_exists(folder.last) || cv_file_exists(folder.best))
            return cv_refuse(err,
                             "%s already holds a run; add --resume to go on with the sweep, or choose another --out",
                             folder.path);
    }
    return true;
}

bool cv_sweep_folder_check(const cv_sweep_plan *plan, cv_error *err)
{
    cv_arena arena = {0};
    bool ok = check_contents(plan, &arena, err);
    if (ok && !plan->resumes)
        ok = check_no_runs(plan, &arena, err);
    cv_arena_free(&arena);
    return ok;
}

/* Writing */

/* Returns a descriptor to close, or -1. Where nothing can be locked, each file is still whole. */
static int lock_folder(const cv_sweep_plan *plan, cv_error *err)
{
    const double longest_wait = 3600;

    int lock = cv_lock_open(cv_path_in(plan->folder, CV_SWEEP_LOCK).text);
    if (lock < 0) {
        cv_refuse(err, "cannot write to the folder %s: %s", plan->folder, strerror(errno));
        return -1;
    }
    if (cv_lock_take(lock, longest_wait) != CV_LOCK_BUSY)
        return lock;

    close(lock);
    cv_fail(err, "another process has kept %s/" CV_SWEEP_LOCK " for an hour", plan->folder);
    return -1;
}

bool cv_sweep_folder_make(const cv_sweep_plan *plan, cv_error *err)
{
    if (!cv_folder_make(plan->folder, err)) {
        err->status = CV_BAD_INPUT;
        return false;
    }
    int lock = lock_folder(plan, err);
    if (lock < 0)
        return false;

    bool ok = cv_sweep_write(&plan->sweep, plan->folder, err);
    close(lock);
    return ok;
}

static bool read_runs(cv_study *study, cv_error *err)
{
    for (int i = 0; i < study->run_count; i++) {
        if (!cv_history_read(&study->runs[i], err))
            return false;
        cv_history_forget_log(&study->runs[i]);
    }
    return true;
}

static bool print_table(FILE *out, const void *study, cv_error *err)
{
    cv_study_print_runs_csv(out, study);
    return true;
}

bool cv_sweep_folder_update(cv_sweep_plan *plan, cv_error *err)
{
    int lock = lock_folder(plan, err);
    if (lock < 0)
        return false;

    bool ok = read_runs(&plan->study, err);
    if (ok)
        ok = cv_file_print(cv_path_in(plan->folder, CV_SWEEP_TABLE).text, print_table, &plan->study, err);
    close(lock);
    return ok;
}

/* A run can fail before it has a folder, or with no process left to say so. One that another process is training is
 * left alone. */
void cv_sweep_folder_mark_failed(const cv_sweep_plan *plan, int run, const cv_error *cause)
{
    cv_run_request request = {.out = plan->study.runs[run].folder, .resumes = true};
    cv_arena arena = {0};
    cv_run_folder folder;
    int lock = -1;
    cv_error ignored;

    if (cv_run_folder_claim(&folder, &request, &lock, &arena, &ignored))
        cv_run_folder_mark_stopped(&folder, cause);
    if (lock >= 0)
        close(lock);
    cv_arena_free(&arena);
}
