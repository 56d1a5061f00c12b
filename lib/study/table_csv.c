/* A study as CSV: by setting, or by run. */
#include "study/table.h"

#include "base/csv.h"
#include "study/json.h"

#include <math.h>

/* Each prints the comma before its cell. */

static void add_text(FILE *out, const char *prefix, const char *text)
{
    fputc(',', out);
    cv_csv_print_text(out, prefix, text);
}

/* A log's nine digits come back as they were, and a count stays whole. */
static void add_number(FILE *out, double value)
{
    fputc(',', out);
    if (!isnan(value))
        fprintf(out, "%.12g", value);
}

static void print_keys(FILE *out, const cv_study_table *table, int row)
{
    for (int column = 0; column < table->key_columns; column++) {
        cv_csv_print_text(out, "", cv_study_table_cell(table, row, column));
        fputc(',', out);
    }
}

void cv_study_table_print_csv(FILE *out, const cv_study_table *table)
{
    const cv_study *study = table->study;
    const cv_names *figures = &study->figures;

    print_keys(out, table, 0);
    fputs("runs", out);
    for (int i = 0; i < figures->count; i++) {
        add_text(out, "mean_", figures->items[i]);
        add_text(out, "deviation_", figures->items[i]);
    }
    fputc('\n', out);

    for (int row = 1; row < table->rows; row++) {
        const cv_setting *setting = &study->settings[row - 1];
        print_keys(out, table, row);
        fprintf(out, "%d", setting->finished);
        for (int i = 0; i < figures->count; i++) {
            cv_spread spread = cv_setting_spread(setting, figures->items[i]);
            add_number(out, spread.mean);
            add_number(out, spread.deviation);
        }
        fputc('\n', out);
    }
}

static void print_run(FILE *out, const cv_history *run, json_t *figures)
{
    const char *name;
    json_t *value;

    cv_csv_print_text(out, "", run->name);
    add_text(out, "", cv_history_status(run));
    json_object_foreach (run->values, name, value)
        add_text(out, "", json_string_value(value));
    json_object_foreach (figures, name, value)
        add_number(out, cv_history_figure(run, name));
    add_text(out, "", cv_text_at(run->summary, "error"));
    fputc('\n', out);
}

void cv_study_print_runs_csv(FILE *out, const cv_study *study)
{
    json_t *figures = json_object();
    for (int i = 0; i < study->run_count; i++)
        json_object_update_missing(figures, study->runs[i].figures);

    const char *name;
    json_t *value;
    fputs("run,status", out);
    json_object_foreach (study->runs[0].values, name, value)
        add_text(out, "", name);
    json_object_foreach (figures, name, value)
        add_text(out, "", name);
    fputs(",error\n", out);

    for (int i = 0; i < study->run_count; i++)
        print_run(out, &study->runs[i], figures);
    json_decref(figures);
}
