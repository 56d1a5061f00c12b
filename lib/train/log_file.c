/* metrics.csv: a row for each epoch. A cell is empty where a figure was not measured or is undefined. */
#include "train/run_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <unistd.h>

enum { LONGEST_LINE = 4096 };

typedef struct {
    char text[LONGEST_LINE];
    size_t used;
    bool is_header;
} line;

static void add_cell(line *l, const char *split, const char *name, double value, bool is_count)
{
    char *at = l->text + l->used;
    size_t room = sizeof l->text - l->used;
    const char *comma = l->used ? "," : "";
    if (l->is_header)
        l->used += snprintf(at, room, "%s%s%s%s", comma, split ? split : "", split ? "_" : "", name);
    else if (isnan(value))
        l->used += snprintf(at, room, "%s", comma);
    else
        l->used += snprintf(at, room, is_count ? "%s%.0f" : "%s%.9g", comma, value);
}

/* Without a row, the header. */
static line format_line(const cv_experiment *e, const cv_row *given)
{
    line l = {.is_header = !given};
    cv_row row = given ? *given : (cv_row){0};
    int splits = e->config->validates ? 2 : 1;
    add_cell(&l, NULL, "epoch", (double)row.epoch, true);
    add_cell(&l, NULL, "step", (double)row.step, true);
    add_cell(&l, NULL, "lr", row.rate, false);
    for (int figure = 0; figure < e->config->logged_count; figure++)
        for (int split = 0; split < splits; split++) {
            bool is_measured = split == CV_TRAIN || row.is_validated;
            const cv_figures *figures = &row.figures[split];
            add_cell(&l, cv_split_names[split], e->config->logged_names[figure],
                     is_measured ? figures->values[figure] : NAN, false);
            if (figure == 0)
                add_cell(&l, cv_split_names[split], "samples", is_measured ? (double)figures->samples : NAN, true);
        }
    add_cell(&l, NULL, "seconds", round(1e3 * row.seconds) / 1e3, false);
    l.text[l.used++] = '\n';
    return l;
}

bool cv_log_file_start(const char *path, const cv_experiment *e, const char *from, int64_t epochs, cv_error *err)
{
    line header = format_line(e, NULL);
    char *old = from ? cv_file_read(from, CV_MAX_ELEMENTS, NULL, &(cv_error){0}) : NULL;
    const char *begin = old ? strchr(old, '\n') : NULL;
    const char *end = begin = begin ? begin + 1 : "";
    int64_t kept = 0;
    for (const char *next; (next = strchr(end, '\n')) && strtoll(end, NULL, 10) <= epochs; kept++)
        end = next + 1;
    if (kept < epochs)
        cv_log("note: the log of %" PRId64 " earlier epochs is not beside the checkpoint, so this one lacks them",
               epochs - kept);
    bool ok = cv_file_replace(path, (cv_bytes[]){{header.text, header.used}, {begin, end - begin}}, 2, err);
    free(old);
    return ok;
}

/* Appending costs the same however long the run. A row that a crash cuts short is trimmed on resuming. */
bool cv_log_file_append(const char *path, const cv_experiment *e, const cv_row *row, cv_error *err)
{
    line l = format_line(e, row);
    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    bool ok = (fd >= 0 && cv_fd_write(fd, l.text, l.used) && fsync(fd) == 0) ||
              cv_fail(err, "cannot write %s: %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);
    return ok;
}

/* Reads only the two ends of the file, since this is asked at every save. */
json_t *cv_log_file_last_row(const char *path)
{
    json_t *row = json_object();
    char head[LONGEST_LINE + 1] = "", tail[LONGEST_LINE + 1] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    int64_t size = fd >= 0 ? lseek(fd, 0, SEEK_END) : 0, length = cv_min(size, LONGEST_LINE);
    bool is_read =
        length > 0 && cv_fd_read_at(fd, head, length, 0) && cv_fd_read_at(fd, tail, length - 1, size - length);
    if (fd >= 0)
        close(fd);
    char *cells = is_read ? strrchr(tail, '\n') : NULL, *names = head;
    if (cells)
        cells++;
    head[strcspn(head, "\r\n")] = '\0';
    while (names && cells) {
        const char *name = strsep(&names, ","), *cell = strsep(&cells, ",");
        bool is_count = cv_equal(name, "epoch") || cv_equal(name, "step") || strstr(name, "_samples");
        json_object_set_new(row, name,
                            !*cell     ? json_null()
                            : is_count ? json_integer(strtoll(cell, NULL, 10))
                                       : cv_json_figure(strtod(cell, NULL)));
    }
    return row;
}
