/* The page: the runs side by side, and then each by itself. */
#include "report/page.h"

#include <math.h>

static const char style[] =
    ":root{color-scheme:light dark;--line:#8884;--soft:#777}\n"
    "body{font:15px/1.45 system-ui,sans-serif;max-width:1200px;margin:0 auto;padding:16px}\n"
    "h1,h2{overflow-wrap:anywhere}h1{font-size:1.6em}h2{font-size:1.25em;margin-top:1.8em}h3{font-size:1.05em}\n"
    "figure{margin:0;min-width:0}figcaption{font-weight:600;margin:6px 0}.note{color:var(--soft);font-weight:400}\n"
    "p{overflow-wrap:anywhere}.scroll{overflow-x:auto}table{border-collapse:collapse;font-variant-numeric:tabular-nums}"
    "\n"
    "th,td{padding:3px 10px;text-align:right;white-space:nowrap;border-bottom:1px solid var(--line)}\n"
    "th:first-child,.text{text-align:left}.matrix td,.matrix th{padding:3px 6px;font-size:13px}\n"
    ".charts{display:grid;gap:16px;grid-template-columns:repeat(auto-fill,minmax(min(340px,100%),1fr))}\n"
    ".beside{display:flex;flex-wrap:wrap;gap:16px 32px}.sample{display:flex;gap:6px;flex:0 1 560px;min-width:0}\n"
    ".sample figure{flex:1}img{width:100%;image-rendering:pixelated;display:block}\n"
    "svg text{font-size:12px;fill:var(--soft)}.grid{stroke:var(--line)}polyline{fill:none;stroke-width:2}\n"
    ".train{stroke-dasharray:5 4;stroke-width:1.5}.link{fill:none;stroke:var(--soft);stroke-width:1.5}\n"
    ".model{display:flex;align-items:start}.model svg{flex:none}\n"
    ".model th,.model td{height:24px;line-height:24px;padding:0 10px;border:0;font-size:14px}\n"
    ".bar,.key,.hues{display:inline-block;height:10px}.bar{background:#0072b2}.key{width:10px;border-radius:5px}\n"
    ".hues{width:90px;background:linear-gradient(90deg,red,yellow,lime,cyan,blue,magenta,red)}\n";

static void print_key(FILE *out, const cv_run *runs, int index)
{
    cv_html(out, "<span class=\"key\" style=\"background:%s\"></span> %t", cv_run_colour(index), runs[index].folder);
}

static void print_head_row(FILE *out, const cv_run *runs, int count)
{
    fputs("<div class=\"scroll\"><table><tr><th></th>", out);
    for (int i = 0; i < count; i++) {
        fputs("<th>", out);
        print_key(out, runs, i);
        fputs("</th>", out);
    }
}

static bool is_a_figure(const char *column)
{
    return (strncmp(column, "train_", strlen("train_")) == 0 || strncmp(column, "val_", strlen("val_")) == 0) &&
           !strstr(column, "_samples");
}

static void print_overview(FILE *out, const cv_run *runs, int count)
{
    static const char *const rows[] = {"name", "status", "epochs", "training time", "best epoch"};
    print_head_row(out, runs, count);
    for (int row = 0; row < CV_COUNT(rows); row++) {
        cv_html(out, "</tr>\n<tr><th>%s</th>", rows[row]);
        for (const cv_run *run = runs; run < runs + count; run++) {
            double seconds = 0;
            for (size_t i = 0; i < cv_run_epochs(run); i++)
                seconds += fmax(0, cv_run_figure(run, "seconds", i));
            if (row < 2)
                cv_html(out, "<td>%t</td>", cv_text_at(row ? run->summary : run->spec, rows[row]));
            if (row == 2)
                cv_html(out, "<td>%d</td>", (int)cv_run_epochs(run));
            if (row == 3)
                cv_html(out, "<td>%s</td>", cv_seconds_text(seconds).text);
            if (row == 4)
                cv_html(out, run->best < 0 ? "<td></td>" : "<td>%.0f, by %t</td>",
                        cv_run_figure(run, "epoch", run->best), cv_text_at(run->spec, "checkpoint.monitor"));
        }
    }
    json_t *columns = json_object(), *values;
    const char *name;
    for (int i = 0; i < count; i++)
        json_object_update_missing(columns, runs[i].log);
    json_object_foreach (columns, name, values) {
        if (is_a_figure(name))
            cv_html(out, "</tr>\n<tr><th>%t <span class=\"note\">in that epoch</span></th>", name);
        for (int i = 0; is_a_figure(name) && i < count; i++) {
            double value = cv_run_figure(&runs[i], name, runs[i].best);
            cv_html(out, isnan(value) ? "<td></td>" : "<td>%.4g</td>", value);
        }
    }
    json_decref(columns);
    fputs("</tr></table></div>\n", out);
}

static void print_differences(FILE *out, const cv_run *runs, int count)
{
    json_t *keys = json_object(), *first;
    const char *key;
    int shown = 0;
    for (int i = 0; i < count; i++)
        json_object_update_missing(keys, runs[i].spec);
    fputs("<h2>Where the specs differ</h2>", out);
    json_object_foreach (keys, key, first) {
        bool differs = false;
        for (int i = 0; i < count; i++)
            differs = differs || !json_equal(first, json_object_get(runs[i].spec, key));
        if (differs && !shown++)
            print_head_row(out, runs, count);
        if (differs)
            cv_html(out, "</tr>\n<tr><th>%t</th>", key);
        for (int i = 0; differs && i < count; i++)
            cv_html(out, "<td>%t</td>", cv_text_at(runs[i].spec, key));
    }
    fputs(shown ? "</tr></table></div>\n" : "<p>Nowhere.</p>\n", out);
    json_decref(keys);
}

static void print_run(FILE *out, const cv_run *runs, int index)
{
    const cv_run *run = &runs[index];
    fputs("<h2>", out);
    print_key(out, runs, index);
    fputs("</h2>", out);
    if (*cv_text_at(run->summary, "error"))
        cv_html(out, "<p>The run stopped: %t</p>", cv_text_at(run->summary, "error"));
    if (run->why_no_findings.status)
        cv_html(out, "<p>Its model could not be run: %t</p>", run->why_no_findings.message);
    if (run->findings) {
        cv_html(out, "<p class=\"note\">The %s checkpoint, on the %t split.</p>", run->best < 0 ? "last" : "best",
                cv_text_at(run->findings, "split"));
        cv_page_findings(out, run->findings);
    }
    const char *key;
    json_t *value;
    fputs("<details><summary>The spec</summary><div class=\"scroll\"><table>", out);
    json_object_foreach (run->spec, key, value)
        cv_html(out, "<tr><th>%t</th><td class=\"text\">%t</td></tr>\n", key, json_string_value(value));
    fputs("</table></div></details>\n", out);
}

static void print_page(FILE *out, const cv_run *runs, int count)
{
    const char *name = cv_text_at(runs->spec, "name"), *more = count > 1 ? ", compared" : "";
    cv_html(out,
            "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta name=\"viewport\" "
            "content=\"width=device-width, "
            "initial-scale=1\">\n<title>%t%s</title><style>%s</style></head><body><h1>%t%s</h1>\n",
            name, more, style, name, more);
    print_overview(out, runs, count);
    if (count > 1)
        print_differences(out, runs, count);
    cv_page_curves(out, runs, count);
    for (int i = 0; i < count; i++)
        print_run(out, runs, i);
    fputs("</body></html>\n", out);
}

/* A run whose data has gone still has its curves. Only a signal ends the report. */
static bool examine(const cv_examiner *examiner, cv_run *run, cv_error *err)
{
    char *checkpoint = cv_format(err, "%s/%s.safetensors", run->folder, run->best < 0 ? "last" : "best");
    if (!checkpoint)
        return false;
    run->findings = examiner->examine(examiner->context, checkpoint, err);
    free(checkpoint);
    if (run->findings || err->status > CV_SIGNALLED)
        return run->findings != NULL;
    run->why_no_findings = *err;
    cv_log("note: the report has only the log of %s: %s", run->folder, err->message);
    return true;
}

bool cv_report(const char *const *folders, int count, const char *path, const cv_examiner *examiner, cv_error *err)
{
    cv_run *runs = cv_alloc(count, sizeof *runs, err);
    bool ok = runs && (cv_ends_with(path, ".html") || cv_ends_with(path, ".htm") || !cv_file_exists(path) ||
                       cv_refuse(err, "%s is there already, and is no .html file; choose another --output", path));
    for (int i = 0; ok && i < count; i++)
        ok = cv_run_read(&runs[i], folders[i], err);
    for (int i = 0; ok && examiner && i < count; i++)
        ok = examine(examiner, &runs[i], err);
    char *text = NULL;
    size_t size = 0;
    FILE *out = ok ? open_memstream(&text, &size) : NULL;
    if (out)
        print_page(out, runs, count);
    ok = ok && ((out && fclose(out) == 0) || cv_fail(err, "out of memory")) &&
         cv_file_replace(path, &(cv_bytes){text, size}, 1, err);
    for (int i = 0; runs && i < count; i++)
        cv_run_free(&runs[i]);
    free(runs);
    free(text);
    return ok;
}
