/* Reads the runs, examines their checkpoints, and writes the page. */
#include "report/report.h"

#include "base/log.h"
#include "base/memory.h"
#include "base/os/file.h"
#include "base/os/output.h"
#include "base/text.h"
#include "report/history.h"
#include "report/page.h"

#include <stdio.h>
#include <stdlib.h>

static bool check_output_path(const char *path, cv_error *err)
{
    bool is_html = cv_ends_with(path, ".html") || cv_ends_with(path, ".htm");
    if (!is_html && cv_file_exists(path))
        return cv_refuse(err, "%s is there already, and is no .html file; choose another --output", path);
    return true;
}

/* A run whose data has gone still has its curves. Only a signal ends the report. */
static bool examine(const cv_examiner *examiner, cv_history *run, cv_error *err)
{
    char *checkpoint = cv_format(err, "%s/%s.safetensors", run->folder, cv_history_checkpoint_name(run));
    if (!checkpoint)
        return false;
    run->findings = examiner->examine(examiner->context, checkpoint, err);
    free(checkpoint);

    if (run->findings)
        return true;
    if (err->status > CV_SIGNALLED)
        return false;

    run->why_no_findings = *err;
    cv_log("note: the report has only the log of %s: %s", run->folder, err->message);
    return true;
}

static bool write_page(const cv_history *runs, int count, const char *path, cv_error *err)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return cv_fail(err, "out of memory");
    cv_page_print(out, runs, count);

    bool ok = false;
    if (fclose(out) == 0)
        ok = cv_file_replace(path, &(cv_bytes){.data = text, .size = size}, 1, err);
    else
        cv_fail(err, "out of memory");
    free(text);
    return ok;
}

bool cv_report(const char *const *folders, int count, const char *path, const cv_examiner *examiner, cv_error *err)
{
    if (!check_output_path(path, err))
        return false;
    cv_history *runs = cv_alloc(count, sizeof *runs, err);
    if (!runs)
        return false;

    bool ok = false;
    for (int i = 0; i < count; i++) {
        if (!cv_history_read(&runs[i], folders[i], err))
            goto done;
    }
    for (int i = 0; i < count; i++) {
        if (examiner && !examine(examiner, &runs[i], err))
            goto done;
    }
    ok = write_page(runs, count, path, err);

done:
    for (int i = 0; i < count; i++)
        cv_history_free(&runs[i]);
    free(runs);
    return ok;
}
