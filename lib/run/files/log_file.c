/* Writing metrics.csv and reading it back. A cell is empty where a value was not measured or is undefined. */
#include "run/files/log_file.h"

#include "base/log.h"
#include "base/os/file.h"
#include "base/os/output.h"
#include "base/shape.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_LINE = 1 << 15 }; /* room for CV_MAX_RESULTS columns of each split, with the longest names */

#define REAL_FORMAT "%.9g"

typedef struct {
    char text[LONGEST_LINE];
    size_t length;
    bool is_header; /* so a cell shows its column's name, and not its value */
} csv_line;

typedef enum { COUNT, REAL } cell_kind;

static void add_cell(csv_line *line, const char *column, cell_kind kind, double value)
{
    if (line->length > 0)
        line->text[line->length++] = ',';

    char *end = line->text + line->length;
    size_t room = sizeof line->text - line->length;
    if (line->is_header)
        line->length += snprintf(end, room, "%s", column);
    else if (isnan(value))
        return;
    else if (kind == COUNT)
        line->length += snprintf(end, room, "%.0f", value);
    else
        line->length += snprintf(end, room, REAL_FORMAT, value);
}

static cv_short_text name_in_split(int split, const char *name)
{
    cv_short_text column;
    snprintf(column.text, sizeof column.text, "%s_%s", cv_split_names[split], name);
    return column;
}

static void add_split_cell(csv_line *line, const cv_log_row *row, int split, const char *name, cell_kind kind,
                           double value)
{
    bool was_measured = split == CV_TRAIN || row->is_validated;
    add_cell(line, name_in_split(split, name).text, kind, was_measured ? value : NAN);
}

/* It is empty, like the rest of a phase's cells, if the phase was not due in the whole epoch. */
static double samples_cell(const cv_config *config, int64_t samples)
{
    bool was_never_due = samples == 0 && cv_config_main_phase(config)->every > 1;
    return was_never_due ? NAN : (double)samples;
}

/* epoch,step,lr,train_loss,train_samples,val_loss,val_samples,train_METRIC,val_METRIC,...,gradient_norm,seconds */
static void add_cells(csv_line *line, const cv_config *config, const cv_log_row *row)
{
    add_cell(line, "epoch", COUNT, (double)row->epoch);
    add_cell(line, "step", COUNT, (double)row->step);
    add_cell(line, "lr", REAL, row->rate);

    for (int index = 0; index < config->column_count; index++) {
        for (int split = 0; split < cv_logged_splits(config->validates); split++) {
            add_split_cell(line, row, split, config->columns[index].name, REAL, row->measured[split].values[index]);
            if (index == 0)
                add_split_cell(line, row, split, "samples", COUNT, samples_cell(config, row->measured[split].samples));
        }
    }

    for (int i = 0; i < config->norm_column_count; i++) {
        const cv_norm_column *column = &config->norm_columns[i];
        add_cell(line, column->name, REAL, row->gradient_norms[column->phase]);
    }

    double milliseconds = round(1e3 * row->seconds);
    add_cell(line, "seconds", REAL, milliseconds / 1e3);
    line->text[line->length++] = '\n';
}

/* The whole rows of a log's text that belong to the first `epochs`. `*count` gets how many they are. */
static cv_bytes rows_up_to(const char *log, int64_t epochs, int64_t *count)
{
    const char *header_end = strchr(log, '\n');
    const char *first = header_end ? header_end + 1 : "";

    const char *row = first;
    *count = 0;
    while (strchr(row, '\n') && strtoll(row, NULL, 10) <= epochs) {
        row = strchr(row, '\n') + 1;
        ++*count;
    }
    return (cv_bytes){first, row - first};
}

bool cv_log_file_start(const char *path, const cv_config *config, const char *from, int64_t epochs, cv_error *err)
{
    csv_line header = {.is_header = true};
    add_cells(&header, config, &(cv_log_row){0});

    cv_error ignored;
    char *earlier = NULL;
    if (from)
        earlier = cv_file_read(from, CV_MAX_ELEMENTS, NULL, &ignored);

    int64_t kept = 0;
    cv_bytes rows = rows_up_to(earlier ? earlier : "", epochs, &kept);
    if (kept < epochs)
        cv_log("note: the log of %" PRId64 " earlier epochs is not beside the checkpoint, so this one lacks them",
               epochs - kept);

    cv_bytes pieces[] = {{header.text, header.length}, rows};
    bool ok = cv_file_replace(path, pieces, CV_COUNT(pieces), err);
    free(earlier);
    return ok;
}

/* Appending costs the same however long the run. A row that a crash cuts short is trimmed on resuming. */
bool cv_log_file_append(const char *path, const cv_config *config, const cv_log_row *row, cv_error *err)
{
    csv_line line = {0};
    add_cells(&line, config, row);

    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd < 0)
        return cv_fail(err, "cannot write %s: %s", path, strerror(errno));

    bool ok = cv_fd_write(fd, line.text, line.length);
    if (ok)
        ok = fsync(fd) == 0;
    if (!ok)
        cv_fail(err, "cannot write %s: %s", path, strerror(errno));
    close(fd);
    return ok;
}

/* Reading a column */

double cv_log_file_round(double value)
{
    cv_short_text cell;
    snprintf(cell.text, sizeof cell.text, REAL_FORMAT, value);
    return strtod(cell.text, NULL);
}

/* It cuts `cells` up. */
static cv_logged_value read_cell(const char *header, char *cells, const char *column)
{
    cv_logged_value logged = {.epoch = strtoll(cells, NULL, 10), .value = NAN};
    while (*header && cells) {
        const char *cell = strsep(&cells, ",");
        size_t length = strcspn(header, ",");
        if (*cell && length == strlen(column) && cv_starts_with(header, column))
            logged.value = strtod(cell, NULL);

        header += length;
        header += strspn(header, ",");
    }
    return logged;
}

cv_logged_value *cv_log_file_read_column(const char *path, const cv_config *config, const cv_monitor *monitor,
                                         int64_t *rows, cv_error *err)
{
    char *text = cv_file_read(path, CV_MAX_ELEMENTS, NULL, err);
    if (!text)
        return NULL;

    rows_up_to(text, INT64_MAX, rows);
    cv_logged_value *values = cv_alloc(*rows, sizeof *values, err);

    int split = monitor->is_of_validation ? CV_VAL : CV_TRAIN;
    cv_short_text column = name_in_split(split, config->columns[monitor->index].name);
    char *lines = text;
    const char *header = strsep(&lines, "\n");
    for (int64_t row = 0; values && row < *rows; row++)
        values[row] = read_cell(header, strsep(&lines, "\n"), column.text);

    free(text);
    return values;
}

/* Reading the last row */

/* Each holds at least a line, and ends in a NUL. The tail lacks the file's last newline. */
typedef struct {
    char head[LONGEST_LINE + 1];
    char tail[LONGEST_LINE + 1];
} file_ends;

static bool read_ends(int fd, file_ends *ends)
{
    int64_t size = lseek(fd, 0, SEEK_END);
    int64_t length = cv_min(size, LONGEST_LINE);
    if (length <= 0)
        return false;

    if (!cv_fd_read_at(fd, ends->head, length, 0))
        return false;
    return cv_fd_read_at(fd, ends->tail, length - 1, size - length);
}

static json_t *parse_cell(const char *column, const char *cell)
{
    if (!*cell)
        return json_null();

    bool is_count = cv_equal(column, "epoch") || cv_equal(column, "step") || cv_equal(column, "train_samples") ||
                    cv_equal(column, "val_samples");
    if (is_count)
        return json_integer(strtoll(cell, NULL, 10));

    double value = strtod(cell, NULL);
    return isfinite(value) ? json_real(value) : json_null();
}

/* Reads only the two ends of the file, since this is asked at every save. */
json_t *cv_log_file_last_row(const char *path)
{
    json_t *row = json_object();
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return row;

    file_ends ends = {0};
    bool is_read = read_ends(fd, &ends);
    close(fd);
    char *newline = strrchr(ends.tail, '\n');
    if (!is_read || !newline)
        return row;

    char *columns = ends.head;
    char *cells = newline + 1;
    columns[strcspn(columns, "\r\n")] = '\0';
    while (columns && cells) {
        const char *column = strsep(&columns, ",");
        const char *cell = strsep(&cells, ",");
        json_object_set_new(row, column, parse_cell(column, cell));
    }
    return row;
}
