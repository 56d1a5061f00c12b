/* Runs a decoder into a file, with a line of progress. */
#include "formats/cache/decoder.h"

#include "base/log.h"
#include "base/os/clock.h"
#include "base/os/file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* Seconds before progress is first shown, and then between updates. */
static const double FIRST_DELAY = 1;
static const double TERMINAL_PERIOD = 0.1;
static const double LOG_PERIOD = 5;

typedef struct {
    cv_sink base;
    int fd;
    const char *name;
    double shown_at; /* or started at, until it has been shown */
    bool is_shown;
} file_sink;

bool cv_decoder_fail_to_write(cv_error *err)
{
    return cv_fail(err, "cannot write: %s", strerror(errno));
}

static bool progress_is_due(const file_sink *sink)
{
    if (cv_log_is_muted())
        return false;

    double elapsed = cv_seconds() - sink->shown_at;
    if (!sink->is_shown)
        return elapsed > FIRST_DELAY;
    if (cv_log_columns() > 0)
        return elapsed > TERMINAL_PERIOD;
    return elapsed > LOG_PERIOD;
}

static void show_progress(file_sink *sink, double share)
{
    cv_short_text line;
    snprintf(line.text, sizeof line.text, "decoding %.50s into the cache: %.0f%%", sink->name, 100 * share);
    if (cv_log_columns() > 0)
        cv_log_status(line.text);
    else
        cv_log("%s", line.text);

    sink->shown_at = cv_seconds();
    sink->is_shown = true;
}

static bool write_to_file(cv_sink *self, const void *data, size_t size, double share, cv_error *err)
{
    file_sink *sink = (file_sink *)self;
    if (progress_is_due(sink))
        show_progress(sink, share);

    if (!cv_fd_write(sink->fd, data, size))
        return cv_decoder_fail_to_write(err);
    return true;
}

bool cv_decoder_run(cv_decoder decoder, const cv_input *input, int fd, cv_error *err)
{
    file_sink sink = {
        .base = {.write = write_to_file},
        .fd = fd,
        .name = cv_path_name(input->path),
        .shown_at = cv_seconds(),
    };
    bool is_decoded = decoder.run(input, decoder.context, &sink.base, err);
    if (sink.is_shown)
        cv_log_status("");

    /* This is asked after a failure too, since a change explains it better. */
    bool is_unchanged = cv_input_check(input, err);
    return is_decoded && is_unchanged;
}
