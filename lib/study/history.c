/* Reading a run folder: config.yaml, metrics.csv, summary.json and test.json. */
#include "study/history.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/os/file.h"
#include "base/shape.h"
#include "base/text.h"
#include "config/flatten.h"
#include "run/files/json_file.h"
#include "run/files/run_folder.h"
#include "study/json.h"
#include "yaml/parse.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* An empty list for each name in the header. */
static json_t *make_columns(char *header)
{
    json_t *columns = json_object();
    while (header) {
        const char *name = strsep(&header, ",\r");
        if (name[0] != '\0')
            json_object_set_new(columns, name, json_array());
    }
    return columns;
}

/* `cell` is NULL beyond the end of a short row. */
static json_t *parse_cell(const char *cell)
{
    if (!cell)
        return json_null();

    char *end = NULL;
    double value = strtod(cell, &end);
    if (end == cell || !isfinite(value))
        return json_null();
    return json_real(value);
}

static void add_row(json_t *columns, char *cells)
{
    const char *name;
    json_t *column;
    json_object_foreach (columns, name, column) {
        const char *cell = strsep(&cells, ",");
        json_array_append_new(column, parse_cell(cell));
    }
}

/* It cuts `text` up. */
static json_t *parse_log(char *text)
{
    json_t *columns = make_columns(strsep(&text, "\n"));
    while (text) {
        char *cells = strsep(&text, "\n");

        /* A row without its newline is still being written. */
        bool is_whole = text != NULL;
        if (is_whole)
            add_row(columns, cells);
    }
    return columns;
}

double cv_history_value(const cv_history *run, const char *column, int row)
{
    if (row == CV_NO_EPOCH)
        return NAN;

    const json_t *value = json_array_get(json_object_get(run->log, column), row);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

bool cv_history_maximises(const cv_history *run)
{
    return cv_equal(cv_text_at(run->spec, "checkpoint.mode"), "max");
}

static int find_best_row(const cv_history *run)
{
    double sign = cv_history_maximises(run) ? -1 : 1;

    int best_row = CV_NO_EPOCH;
    double least_cost = INFINITY;
    for (int row = 0; row < run->rows; row++) {
        double cost = sign * cv_history_value(run, run->monitor, row);
        if (cost < least_cost) {
            least_cost = cost;
            best_row = row;
        }
    }
    return best_row;
}

/* The time is left out, so that a run's figures are the same wherever it was trained. */
static json_t *figures_in_log(const cv_history *run)
{
    int row = cv_equal(cv_history_checkpoint_name(run), "best") ? run->best_row : run->rows - 1;
    json_t *figures = json_object();

    const char *column;
    json_t *cells;
    json_object_foreach (run->log, column, cells) {
        if (row >= 0 && !cv_equal(column, "seconds"))
            json_object_set(figures, column, json_array_get(cells, row));
    }
    return figures;
}

double cv_history_figure(const cv_history *run, const char *column)
{
    const json_t *value = json_object_get(run->figures, column);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

/* The test split */

/* What the test split's figures follow from: how far the run has got, its best epoch, and that split's keys. */
static cv_short_text test_identity(const cv_history *run)
{
    json_int_t steps = json_integer_value(json_object_get(run->summary, "steps"));
    cv_hash hash = cv_hash_add((cv_hash){0}, &steps, sizeof steps);
    hash = cv_hash_add(hash, &run->best_row, sizeof run->best_row);
    hash = cv_hash_add_text(hash, cv_text_at(run->summary, "digest"));

    const char *key;
    json_t *value;
    json_object_foreach (run->spec, key, value) {
        if (cv_starts_with(key, "data.test."))
            hash = cv_hash_add_text(cv_hash_add_text(hash, key), json_string_value(value));
    }
    return cv_hash_text(hash);
}

bool cv_history_can_be_tested(const cv_history *run)
{
    const char *key;
    json_t *value;
    json_object_foreach (run->spec, key, value) {
        if (cv_starts_with(key, "data.test."))
            return cv_history_is_finished(run);
    }
    return false;
}

void cv_history_set_test(cv_history *run, json_t *measured)
{
    json_decref(run->test);
    run->test = measured;

    const char *name;
    json_t *value;
    json_object_foreach (measured, name, value) {
        cv_short_text column;
        snprintf(column.text, sizeof column.text, "test_%s", name);
        if (json_is_number(value) || json_is_null(value))
            json_object_set(run->figures, column.text, value);
    }
}

bool cv_history_save_test(const cv_history *run, cv_error *err)
{
    json_t *file = json_pack("{s:s, s:O}", "run", test_identity(run).text, "figures", run->test);
    return cv_json_file_put(cv_path_in(run->folder, "test.json").text, file, err);
}

static void read_test(cv_history *run, const char *path)
{
    json_t *file = json_load_file(path, 0, NULL);
    if (cv_equal(cv_text_at(file, "run"), test_identity(run).text))
        cv_history_set_test(run, json_incref(json_object_get(file, "figures")));
    json_decref(file);
}

/* The folder */

static bool read_folder(cv_history *run, cv_arena *scratch, cv_error *err)
{
    cv_run_folder folder;
    if (!cv_run_folder_name(&folder, run->folder, scratch, err))
        return false;
    run->summary = json_load_file(folder.summary, 0, NULL);
    if (!cv_file_exists(folder.log))
        return true;

    const cv_yaml *spec = cv_yaml_read(scratch, folder.config, err);
    if (!spec)
        return false;
    char *log_text = cv_file_read(folder.log, CV_MAX_ELEMENTS, NULL, err);
    if (!log_text)
        return false;
    run->spec = cv_spec_flatten(spec);
    run->log = parse_log(log_text);
    free(log_text);

    run->rows = (int)json_array_size(json_object_get(run->log, "epoch"));
    run->monitor = cv_text_at(run->spec, "checkpoint.monitor");
    run->best_row = find_best_row(run);
    run->figures = figures_in_log(run);
    read_test(run, folder.test);
    return true;
}

static void forget_folder(cv_history *run)
{
    json_decref(run->spec);
    json_decref(run->log);
    json_decref(run->summary);
    json_decref(run->test);
    json_decref(run->figures);

    *run = (cv_history){
        .folder = run->folder,
        .name = run->name,
        .values = run->values,
        .monitor = "",
        .best_row = CV_NO_EPOCH,
    };
}

bool cv_history_read(cv_history *run, cv_error *err)
{
    forget_folder(run);

    cv_arena scratch = {0};
    bool ok = read_folder(run, &scratch, err);
    cv_arena_free(&scratch);
    return ok;
}

void cv_history_forget_log(cv_history *run)
{
    json_decref(run->log);
    run->log = NULL;
}

void cv_history_free(cv_history *run)
{
    forget_folder(run);
    json_decref(run->values);
}

const char *cv_history_status(const cv_history *run)
{
    const char *status = cv_text_at(run->summary, "status");
    return *status ? status : "pending";
}

bool cv_history_is_finished(const cv_history *run)
{
    const char *status = cv_history_status(run);
    return cv_equal(status, "completed") || cv_equal(status, "early_stopped") || cv_equal(status, "out_of_time");
}

/* Where phases oppose each other, a low loss may only mean that the other side was weak. */
static bool is_judged_by_one_of_several_phases(const cv_history *run)
{
    bool has_several_phases = json_object_get(run->spec, "phases.1.name") != NULL;
    return has_several_phases && (cv_equal(run->monitor, "val_loss") || cv_equal(run->monitor, "train_loss"));
}

const char *cv_history_checkpoint_name(const cv_history *run)
{
    if (run->best_row == CV_NO_EPOCH || is_judged_by_one_of_several_phases(run))
        return "last";
    return "best";
}

cv_path cv_history_checkpoint(const cv_history *run)
{
    cv_short_text name;
    snprintf(name.text, sizeof name.text, "%s.safetensors", cv_history_checkpoint_name(run));
    return cv_path_in(run->folder, name.text);
}

const char *cv_column_after(const char *column, const char *prefix)
{
    size_t length = strlen(prefix);
    if (strncmp(column, prefix, length) != 0)
        return NULL;
    return column + length;
}
