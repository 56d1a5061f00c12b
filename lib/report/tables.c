#include "report/tables.h"

#include "report/html.h"
#include "study/json.h"

#include <math.h>

/* Runs */

static void print_name(FILE *out, const cv_history *run)
{
    cv_html(out, "%t", run->name);
}

static void print_status(FILE *out, const cv_history *run)
{
    cv_html(out, "%t", cv_history_status(run));
}

static void print_epochs(FILE *out, const cv_history *run)
{
    cv_html(out, "%d", run->rows);
}

static void print_training_time(FILE *out, const cv_history *run)
{
    double seconds = 0;
    for (int row = 0; row < run->rows; row++)
        seconds += fmax(0, cv_history_value(run, "seconds", row)); /* which takes NaN for 0 */
    fputs(cv_seconds_text(seconds).text, out);
}

static void print_best_epoch(FILE *out, const cv_history *run)
{
    if (run->best_row != CV_NO_EPOCH)
        cv_html(out, "%.0f, by %t", cv_history_value(run, "epoch", run->best_row), run->monitor);
}

static const struct {
    const char *title;
    void (*print)(FILE *out, const cv_history *run);
} facts[] = {
    {"run", print_name},
    {"status", print_status},
    {"epochs", print_epochs},
    {"training time", print_training_time},
    {"best epoch", print_best_epoch},
};

static void print_fact(FILE *out, const cv_history *run, int fact)
{
    fputs("<td class=\"text\">", out);
    facts[fact].print(out, run);
    fputs("</td>", out);
}

static void print_figure(FILE *out, const cv_history *run, const char *column)
{
    double value = cv_history_figure(run, column);
    if (isnan(value))
        fputs("<td></td>", out);
    else
        cv_html(out, "<td>%.4g</td>", value);
}

static void print_figure_of_split(FILE *out, const cv_history *run, const char *split, const char *metric)
{
    cv_short_text column;
    snprintf(column.text, sizeof column.text, "%s_%s", split, metric);
    print_figure(out, run, column.text);
}

static void print_metric_row(FILE *out, const cv_history *run, const char *metric)
{
    cv_html(out, "<tr><th>%t</th>", metric);
    print_figure_of_split(out, run, "train", metric);
    print_figure_of_split(out, run, "val", metric);
    if (run->test)
        print_figure_of_split(out, run, "test", metric);
    fputs("</tr>\n", out);
}

void cv_page_overview(FILE *out, const cv_history *run)
{
    fputs("<div class=\"beside\"><div class=\"scroll\"><table>", out);
    for (int fact = 0; fact < CV_COUNT(facts); fact++) {
        cv_html(out, "<tr><th>%s</th>", facts[fact].title);
        print_fact(out, run, fact);
        fputs("</tr>\n", out);
    }
    fputs("</table></div>", out);

    cv_html(out, "<div class=\"scroll\"><table><tr><th class=\"note\">in the %s epoch</th>",
            cv_history_checkpoint_name(run));
    cv_html(out, "<th>train</th><th>val</th>%s</tr>\n", run->test ? "<th>test</th>" : "");
    const char *column;
    json_t *value;
    json_object_foreach (run->figures, column, value) {
        const char *metric = cv_column_after(column, "train_");
        if (metric && !cv_equal(metric, "samples"))
            print_metric_row(out, run, metric);
    }
    fputs("</table></div></div>\n", out);
}

static void begin_folded_table(FILE *out, const char *title)
{
    cv_html(out, "<details><summary>%s</summary><div class=\"scroll\"><table>", title);
}

static void end_folded_table(FILE *out)
{
    fputs("</table></div></details>\n", out);
}

static void print_runs(FILE *out, const cv_study *study)
{
    begin_folded_table(out, "Each run");
    fputs("<tr>", out);
    for (int fact = 0; fact < CV_COUNT(facts); fact++)
        cv_html(out, "<th class=\"text\">%s</th>", facts[fact].title);
    for (int i = 0; i < study->figures.count; i++)
        cv_html(out, "<th>%t</th>", study->figures.items[i]);
    fputs("</tr>\n", out);

    for (int run = 0; run < study->run_count; run++) {
        fputs("<tr>", out);
        for (int fact = 0; fact < CV_COUNT(facts); fact++)
            print_fact(out, &study->runs[run], fact);
        for (int i = 0; i < study->figures.count; i++)
            print_figure(out, &study->runs[run], study->figures.items[i]);
        fputs("</tr>\n", out);
    }
    end_folded_table(out);
}

/* Specs */

/* Of the settings that have a colour, since each takes a column. */
static void print_differences(FILE *out, const cv_study *study)
{
    int shown = (int)cv_min(study->setting_count, CV_COLOURED_SETTINGS);
    begin_folded_table(out, "All the keys in which the best settings differ");
    fputs("<tr><th></th>", out);
    for (int i = 0; i < shown; i++) {
        fputs("<th class=\"text\">", out);
        cv_html_legend(out, i, study->settings[i].label);
        fputs("</th>", out);
    }
    fputs("</tr>\n", out);

    for (int k = 0; k < study->differences.count; k++) {
        const char *key = study->differences.items[k];
        cv_html(out, "<tr><th>%t</th>", key);
        for (int i = 0; i < shown; i++)
            cv_html(out, "<td class=\"text\">%t</td>", cv_setting_value(&study->settings[i], key));
        fputs("</tr>\n", out);
    }
    end_folded_table(out);
}

/* A run that has not begun has no spec. */
static bool all_specs_have(const cv_study *study, const char *key, const json_t *value)
{
    for (int i = 0; i < study->run_count; i++)
        if (study->runs[i].spec && !json_equal(value, json_object_get(study->runs[i].spec, key)))
            return false;
    return true;
}

static void print_shared_keys(FILE *out, const cv_study *study)
{
    json_t *spec = NULL;
    for (int i = 0; !spec && i < study->run_count; i++)
        spec = study->runs[i].spec;

    begin_folded_table(out, study->run_count == 1 ? "The spec" : "What the specs share");
    const char *key;
    json_t *value;
    json_object_foreach (spec, key, value) {
        if (all_specs_have(study, key, value))
            cv_html(out, "<tr><th>%t</th><td class=\"text\">%t</td></tr>\n", key, json_string_value(value));
    }
    end_folded_table(out);
}

void cv_page_details(FILE *out, const cv_study *study)
{
    fputs("<h2>Details</h2>", out);
    if (study->run_count > 1)
        print_runs(out, study);
    if (study->differences.count > study->keys.count)
        print_differences(out, study);
    print_shared_keys(out, study);
}
