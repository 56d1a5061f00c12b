/* Reads the runs, examines their checkpoints, and writes the page. */
#include "report/report.h"

#include "base/log.h"
#include "base/os/file.h"
#include "base/os/output.h"
#include "base/text.h"
#include "report/findings/sections.h"
#include "report/page.h"

#include <stdio.h>

static bool check_output_path(const char *path, cv_error *err)
{
    bool is_html = cv_ends_with(path, ".html") || cv_ends_with(path, ".htm");
    if (!is_html && cv_file_exists(path))
        return cv_refuse(err, "%s is there already, and is no .html file; choose another --output", path);
    return true;
}

/* A run whose data has gone still has its curves. Only a signal ends the report. */
static bool is_fatal(const cv_error *err)
{
    return err->status > CV_SIGNALLED;
}

/* A sweep has stored its runs' test figures already. */
static bool measure_test_splits(cv_page *page, cv_study *study, const cv_examiner *examiner, cv_error *err)
{
    for (int i = 0; i < study->run_count; i++) {
        cv_history *run = &study->runs[i];
        if (run->test || !cv_history_can_be_tested(run) || examiner->test(examiner->context, run, err))
            continue;
        if (is_fatal(err))
            return false;

        if (page->why_no_test.status == CV_OK) {
            page->why_no_test = *err;
            cv_error_prefix(&page->why_no_test, "%s", run->name);
            cv_log("note: the report lacks the test figures of %s", page->why_no_test.message);
        }
    }
    return true;
}

/* The first that is finished, and not the best, which would flatter its setting. NULL if none has had an epoch. */
static const cv_history *choose_exhibit(const cv_setting *setting)
{
    const cv_history *chosen = NULL;
    for (int i = 0; i < setting->count; i++) {
        const cv_history *run = setting->runs[i];
        if (cv_history_is_finished(run))
            return run;
        if (!chosen && cv_file_exists(cv_history_checkpoint(run).text))
            chosen = run;
    }
    return chosen;
}

static bool shapes_model(const char *key)
{
    return cv_starts_with(key, "model.") || (cv_starts_with(key, "data.") && !cv_is_seed_or_fold(key));
}

static bool has_model_keys_of(const cv_history *run, const cv_history *other)
{
    const char *key;
    json_t *value;
    json_object_foreach (other->spec, key, value) {
        if (shapes_model(key) && !json_equal(value, json_object_get(run->spec, key)))
            return false;
    }
    return true;
}

static bool is_model_shown(const cv_page *page, const cv_history *run)
{
    for (int i = 0; i < page->exhibit_count; i++) {
        const cv_exhibit *earlier = &page->exhibits[i];
        if (earlier->findings && has_model_keys_of(run, earlier->run) && has_model_keys_of(earlier->run, run))
            return true;
    }
    return false;
}

static bool examine_best_settings(cv_page *page, const cv_examiner *examiner, cv_error *err)
{
    const cv_study *study = page->study;
    for (int i = 0; i < cv_min(study->setting_count, CV_MOST_EXHIBITS); i++) {
        cv_exhibit exhibit = {.run = choose_exhibit(&study->settings[i])};
        if (!exhibit.run)
            break;

        cv_path checkpoint = cv_history_checkpoint(exhibit.run);
        exhibit.findings =
            examiner->examine(examiner->context, checkpoint.text, !is_model_shown(page, exhibit.run), err);
        if (!exhibit.findings && is_fatal(err))
            return false;
        if (!exhibit.findings) {
            exhibit.why_no_findings = *err;
            cv_log("note: the report has only the log of %s: %s", exhibit.run->folder, err->message);
        }

        for (int earlier = 0; earlier < page->exhibit_count; earlier++)
            cv_sections_drop_shared(exhibit.findings, page->exhibits[earlier].findings);
        page->exhibits[page->exhibit_count++] = exhibit;
    }
    return true;
}

static bool print_page(FILE *out, const void *page, cv_error *err)
{
    return cv_page_print(out, page, err);
}

bool cv_report(const char *const *folders, int count, const char *path, const cv_examiner *examiner, cv_error *err)
{
    if (!check_output_path(path, err))
        return false;

    bool ok = false;
    cv_study study = {0};
    cv_page page = {.study = &study};
    if (!cv_study_read(&study, folders, count, err))
        goto done;
    if (examiner && !measure_test_splits(&page, &study, examiner, err))
        goto done;
    if (!cv_study_compare(&study, err))
        goto done;
    if (examiner && !examine_best_settings(&page, examiner, err))
        goto done;
    ok = cv_file_print(path, print_page, &page, err);

done:
    for (int i = 0; i < page.exhibit_count; i++)
        json_decref(page.exhibits[i].findings);
    cv_study_close(&study);
    return ok;
}
