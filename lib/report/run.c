/* Reading a run folder. */
#include "config/flatten.h"
#include "report/page.h"
#include "yaml/parse.h"

#include <math.h>

static json_t *read_log(char *text)
{
    json_t *log = json_object(), *column;
    const char *name;
    for (char *header = strsep(&text, "\n"); header;)
        json_object_set_new(log, strsep(&header, ",\r"), json_array());
    json_object_del(log, "");
    for (char *cells; (cells = strsep(&text, "\n")) && text;) /* a row without its newline is being written */
        json_object_foreach (log, name, column) {
            char *cell = strsep(&cells, ","), *end = cell;
            double value = cell ? strtod(cell, &end) : 0;
            json_array_append_new(column, end != cell && isfinite(value) ? json_real(value) : json_null());
        }
    return log;
}

double cv_run_figure(const cv_run *run, const char *column, size_t row)
{
    const json_t *value = json_array_get(json_object_get(run->log, column), row);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

size_t cv_run_epochs(const cv_run *run)
{
    return json_array_size(json_object_get(run->log, "epoch"));
}

static int find_best(const cv_run *run)
{
    const char *monitor = cv_text_at(run->spec, "checkpoint.monitor");
    double sign = cv_equal(cv_text_at(run->spec, "checkpoint.mode"), "max") ? -1 : 1, least = INFINITY;
    int best = -1;
    for (size_t row = 0; row < cv_run_epochs(run); row++)
        if (sign * cv_run_figure(run, monitor, row) < least) {
            least = sign * cv_run_figure(run, monitor, row);
            best = (int)row;
        }
    return best;
}

bool cv_run_read(cv_run *run, const char *folder, cv_error *err)
{
    cv_arena arena = {0};
    const char *config = cv_arena_format(&arena, err, "%s/config.yaml", folder),
               *log = cv_arena_format(&arena, err, "%s/metrics.csv", folder),
               *summary = cv_arena_format(&arena, err, "%s/summary.json", folder);
    bool is_a_run = config && log && summary &&
                    (cv_file_exists(log) || cv_refuse(err, "%s is not a run folder: it has no metrics.csv", folder));
    const cv_yaml *spec = is_a_run ? cv_yaml_read(&arena, config, err) : NULL;
    char *text = spec ? cv_file_read(log, CV_MAX_ELEMENTS, NULL, err) : NULL;
    bool ok = text != NULL;
    if (ok) {
        *run = (cv_run){folder, cv_spec_flatten(spec), read_log(text), json_load_file(summary, 0, NULL)};
        run->best = find_best(run);
    }
    free(text);
    cv_arena_free(&arena);
    return ok;
}

void cv_run_free(cv_run *run)
{
    json_decref(run->spec);
    json_decref(run->log);
    json_decref(run->summary);
    json_decref(run->findings);
}
