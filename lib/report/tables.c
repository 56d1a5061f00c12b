/* The overview, and the differences between specs. Each row is closed by whatever comes after it. */
#include "report/tables.h"

#include "base/common.h"
#include "base/text.h"
#include "report/html.h"
#include "report/json.h"

#include <math.h>
#include <string.h>

static void begin_table(FILE *out, const cv_history *runs, int count)
{
    fputs("<div class=\"scroll\"><table><tr><th></th>", out);
    for (int i = 0; i < count; i++) {
        fputs("<th>", out);
        cv_html_legend(out, i, runs[i].folder);
        fputs("</th>", out);
    }
}

static void begin_row(FILE *out, const char *title)
{
    cv_html(out, "</tr>\n<tr><th>%t</th>", title);
}

static void end_table(FILE *out)
{
    fputs("</tr></table></div>\n", out);
}

static void print_name(FILE *out, const cv_history *run)
{
    cv_html(out, "%t", cv_text_at(run->spec, "name"));
}

static void print_status(FILE *out, const cv_history *run)
{
    cv_html(out, "%t", cv_text_at(run->summary, "status"));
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
    if (run->best_row != CV_NO_ROW)
        cv_html(out, "%.0f, by %t", cv_history_value(run, "epoch", run->best_row), run->monitor);
}

static void print_fact_rows(FILE *out, const cv_history *runs, int count)
{
    static const struct {
        const char *title;
        void (*print)(FILE *out, const cv_history *run);
    } facts[] = {
        {"name", print_name},
        {"status", print_status},
        {"epochs", print_epochs},
        {"training time", print_training_time},
        {"best epoch", print_best_epoch},
    };

    for (int row = 0; row < CV_COUNT(facts); row++) {
        begin_row(out, facts[row].title);
        for (int i = 0; i < count; i++) {
            fputs("<td>", out);
            facts[row].print(out, &runs[i]);
            fputs("</td>", out);
        }
    }
}

static bool is_a_metric(const char *column)
{
    bool is_of_a_split = cv_column_after(column, "train_") || cv_column_after(column, "val_");
    return is_of_a_split && !strstr(column, "_samples");
}

static void print_metric_row(FILE *out, const cv_history *runs, int count, const char *column)
{
    cv_html(out, "</tr>\n<tr><th>%t <span class=\"note\">in that epoch</span></th>", column);
    for (int i = 0; i < count; i++) {
        double value = cv_history_value(&runs[i], column, runs[i].best_row);
        if (isnan(value))
            fputs("<td></td>", out);
        else
            cv_html(out, "<td>%.4g</td>", value);
    }
}

void cv_page_overview(FILE *out, const cv_history *runs, int count)
{
    begin_table(out, runs, count);
    print_fact_rows(out, runs, count);

    json_t *all_columns = json_object();
    for (int i = 0; i < count; i++)
        json_object_update_missing(all_columns, runs[i].log);

    const char *column;
    json_t *values;
    json_object_foreach (all_columns, column, values) {
        if (is_a_metric(column))
            print_metric_row(out, runs, count, column);
    }
    json_decref(all_columns);
    end_table(out);
}

static bool all_specs_have(const cv_history *runs, int count, const char *key, const json_t *value)
{
    for (int i = 0; i < count; i++) {
        if (!json_equal(value, json_object_get(runs[i].spec, key)))
            return false;
    }
    return true;
}

void cv_page_differences(FILE *out, const cv_history *runs, int count)
{
    fputs("<h2>Where the specs differ</h2>", out);

    json_t *all_keys = json_object();
    for (int i = 0; i < count; i++)
        json_object_update_missing(all_keys, runs[i].spec);

    bool has_table = false;
    const char *key;
    json_t *first_value;
    json_object_foreach (all_keys, key, first_value) {
        if (all_specs_have(runs, count, key, first_value))
            continue;
        if (!has_table)
            begin_table(out, runs, count);
        has_table = true;

        begin_row(out, key);
        for (int i = 0; i < count; i++)
            cv_html(out, "<td>%t</td>", cv_text_at(runs[i].spec, key));
    }
    json_decref(all_keys);

    if (has_table)
        end_table(out);
    else
        fputs("<p>Nowhere.</p>\n", out);
}
