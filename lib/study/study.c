/* Finding and reading the runs of a study. */
#include "study/study.h"

#include "base/os/file.h"
#include "base/os/listing.h"
#include "formats/paths.h"

#include <stdlib.h>

static cv_history *add_run(cv_study *study, const char *folder, cv_error *err)
{
    if (study->run_count == CV_MAX_SWEEP_RUNS) {
        cv_refuse(err, "at most %d runs can be compared", CV_MAX_SWEEP_RUNS);
        return NULL;
    }
    cv_history *runs = cv_arena_grow(&study->arena, study->runs, study->run_count, sizeof *runs, err);
    if (!runs)
        return NULL;
    study->runs = runs;

    cv_history *run = &runs[study->run_count++];
    *run = (cv_history){.folder = folder, .name = folder, .monitor = "", .best_row = CV_NO_EPOCH};
    return run;
}

static cv_history *add_run_within(cv_study *study, const char *parent, const char *name, cv_error *err)
{
    const char *slash = cv_ends_with(parent, "/") ? "" : "/";
    const char *folder = cv_arena_format(&study->arena, err, "%s%s%s", parent, slash, name);
    return folder ? add_run(study, folder, err) : NULL;
}

bool cv_study_add_sweep(cv_study *study, const cv_sweep *sweep, const char *folder, cv_error *err)
{
    for (int i = 0; i < cv_sweep_run_count(sweep); i++) {
        cv_history *run = add_run_within(study, folder, cv_sweep_run_name(sweep, i).text, err);
        if (!run)
            return false;
        if (!study->is_a_sweep)
            continue;

        run->name = cv_path_name(run->folder);
        run->values = json_object();
        for (int key = 0; key < sweep->key_count; key++)
            json_object_set_new(run->values, sweep->keys[key].key, json_string(cv_sweep_value(sweep, i, key)));
    }
    return true;
}

static bool is_run_folder(const char *folder)
{
    return cv_file_exists(cv_path_in(folder, "metrics.csv").text);
}

static int compare_folders(const void *a, const void *b)
{
    return cv_natural_compare(((const cv_history *)a)->folder, ((const cv_history *)b)->folder);
}

static bool add_runs_within(cv_study *study, const char *parent, cv_error *err)
{
    int first = study->run_count;
    bool ok = true;

    cv_listing listing;
    if (cv_listing_open(&listing, parent)) {
        for (const char *name = cv_listing_first(&listing); ok && name; name = cv_listing_next(&listing))
            if (is_run_folder(cv_path_in(parent, name).text))
                ok = add_run_within(study, parent, name, err) != NULL;
        cv_listing_close(&listing);
    }
    if (!ok)
        return false;

    if (study->run_count == first)
        return cv_refuse(err, "%s is not a run folder: it has no metrics.csv, and holds no sweep and no runs", parent);
    qsort(study->runs + first, study->run_count - first, sizeof *study->runs, compare_folders);
    return true;
}

static bool add_folder(cv_study *study, const char *folder, cv_error *err)
{
    if (cv_is_sweep_folder(folder)) {
        cv_sweep sweep;
        return cv_sweep_read(&sweep, folder, &study->arena, err) && cv_study_add_sweep(study, &sweep, folder, err);
    }

    if (is_run_folder(folder))
        return add_run(study, folder, err) != NULL;
    return add_runs_within(study, folder, err);
}

bool cv_study_read(cv_study *study, const char *const *folders, int count, cv_error *err)
{
    study->is_a_sweep = count == 1 && cv_is_sweep_folder(folders[0]);
    for (int i = 0; i < count; i++)
        if (!add_folder(study, folders[i], err))
            return false;

    for (int i = 0; i < study->run_count; i++) {
        cv_history *run = &study->runs[i];
        if (!cv_history_read(run, err))
            return false;
        if (!study->is_a_sweep)
            run->values = json_incref(run->spec);
    }
    return true;
}

void cv_study_close(cv_study *study)
{
    for (int i = 0; i < study->run_count; i++)
        cv_history_free(&study->runs[i]);

    cv_names_free(&study->differences);
    cv_names_free(&study->repeats);
    cv_names_free(&study->keys);
    cv_names_free(&study->figures);
    cv_arena_free(&study->arena);
}
