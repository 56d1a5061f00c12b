#include "report/results.h"

#include "report/html.h"
#include "study/json.h"
#include "study/table.h"

#include <stdlib.h>

static void print_row(FILE *out, const cv_study_table *table, int row)
{
    const char *tag = row == 0 ? "th" : "td";
    cv_html(out, "<tr><%s>", tag);
    if (row > 0)
        cv_html_legend(out, row - 1, "");
    cv_html(out, "</%s>", tag);

    for (int column = 0; column < table->columns; column++) {
        const char *attribute = column < table->key_columns ? " class=\"text\"" : "";
        cv_html(out, "<%s%s>%t</%s>", tag, attribute, cv_study_table_cell(table, row, column), tag);
    }
    fputs("</tr>\n", out);
}

static bool print_form(FILE *out, const char *name, void (*print)(FILE *, const cv_study_table *),
                       const cv_study_table *table, cv_error *err)
{
    char *text = NULL;
    size_t size = 0;
    FILE *form = open_memstream(&text, &size);
    if (!form)
        return cv_fail(err, "out of memory");
    print(form, table);

    bool ok = fclose(form) == 0 || cv_fail(err, "out of memory");
    if (ok)
        cv_html(out, "<details><summary>Copy as %s</summary><pre>%t</pre></details>\n", name, text);
    free(text);
    return ok;
}

static bool print_table(FILE *out, cv_study_table *table, cv_error *err)
{
    const char *caption = cv_study_table_caption(table, err);
    if (!caption)
        return false;

    cv_html(out, "<p class=\"note\">%t</p><div class=\"results\"><table>", caption);
    for (int row = 0; row < table->rows; row++)
        print_row(out, table, row);
    fputs("</table></div>\n", out);

    if (!print_form(out, "LaTeX", cv_study_table_print_latex, table, err))
        return false;
    if (!print_form(out, "Markdown", cv_study_table_print_markdown, table, err))
        return false;
    return print_form(out, "CSV", cv_study_table_print_csv, table, err);
}

bool cv_page_results(FILE *out, const cv_study *study, cv_error *err)
{
    cv_study_table table = {0};
    bool ok = cv_study_table_make(&table, study, err) && print_table(out, &table, err);
    cv_arena_free(&table.arena);
    return ok;
}

/* For each cause, a list of its runs' names. */
static json_t *sort_by_cause(const cv_study *study)
{
    json_t *causes = json_object();
    for (int i = 0; i < study->run_count; i++) {
        const cv_history *run = &study->runs[i];
        const char *status = cv_history_status(run);
        if (cv_history_is_finished(run) && !cv_equal(status, "out_of_time"))
            continue;

        const char *error = cv_text_at(run->summary, "error");
        json_t *cause = json_sprintf("%s%s%s", status, *error ? ": " : "", error);
        const char *text = json_string_value(cause);
        if (!json_object_get(causes, text))
            json_object_set_new(causes, text, json_array());
        json_array_append_new(json_object_get(causes, text), json_string_nocheck(run->name));
        json_decref(cause);
    }
    return causes;
}

static void print_cause(FILE *out, const char *cause, const json_t *names)
{
    enum { MOST_NAMED = 8 };

    int count = (int)json_array_size(names);
    cv_html(out, "<li>%t<br><span class=\"note\">", cause);
    for (int i = 0; i < cv_min(count, MOST_NAMED); i++)
        cv_html(out, "%s%t", i > 0 ? ", " : "", json_string_value(json_array_get(names, i)));
    if (count > MOST_NAMED)
        cv_html(out, " and %d more", count - MOST_NAMED);
    fputs("</span></li>\n", out);
}

void cv_page_failures(FILE *out, const cv_study *study)
{
    json_t *causes = sort_by_cause(study);
    if (json_object_size(causes) > 0) {
        fputs("<h2>Not completed</h2>", out);
        if (study->run_count > 1)
            fputs("<p class=\"note\">Of these, only runs that are out of time count in the table.</p>", out);

        fputs("<ul>", out);
        const char *cause;
        json_t *names;
        json_object_foreach (causes, cause, names)
            print_cause(out, cause, names);
        fputs("</ul>\n", out);
    }
    json_decref(causes);
}
