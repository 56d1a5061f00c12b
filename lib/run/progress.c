/* Draws lines such as:  epoch 2/10 [#####-----] 40/80  loss 0.412  5210 samples/s  3 min 05 s left */
#include "run/progress.h"

#include "base/log.h"
#include "base/os/clock.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const double seconds_between_bars = 0.1;
static const double seconds_between_lines = 10;

void cv_progress_begin(cv_progress *progress, const char *label, cv_progress_point first, int64_t total_batches,
                       int64_t later_batches)
{
    double now = cv_seconds();
    *progress = (cv_progress){
        .first = first,
        .total_batches = total_batches,
        .later_batches = later_batches,
        .started_at = now,
        .shown_at = now,
        .deadline = INFINITY,
        .is_on_terminal = cv_log_columns() > 0,
    };
    snprintf(progress->label, sizeof progress->label, "%s", label);
}

/* The bar gives way to the label and the status on a narrow terminal. */
static void draw_bar(cv_progress *progress, const char *status, double share)
{
    enum { WIDEST_BAR = 30, BRACKETS_AND_SPACES = 5 };
    int64_t text_width = (int64_t)(strlen(progress->label) + strlen(status)) + BRACKETS_AND_SPACES;
    int width = (int)cv_min(WIDEST_BAR, cv_log_columns() - text_width);

    char bar[WIDEST_BAR + 1] = "";
    for (int i = 0; i < width; i++)
        bar[i] = i < share * width ? '#' : '-';

    char line[512];
    if (width > 0)
        snprintf(line, sizeof line, "%s [%s] %s", progress->label, bar, status);
    else
        snprintf(line, sizeof line, "%s %s", progress->label, status);
    cv_log_status(line);
    progress->is_drawn = true;
}

void cv_progress_update(cv_progress *progress, cv_progress_point reached)
{
    double now = cv_seconds();
    double interval = progress->is_on_terminal ? seconds_between_bars : seconds_between_lines;
    if (cv_log_is_muted() || now - progress->shown_at < interval)
        return;
    progress->shown_at = now;

    double elapsed = now - progress->started_at;
    int64_t batches_left = progress->total_batches - reached.batches + progress->later_batches;
    double seconds_left = elapsed * (double)batches_left / (double)(reached.batches - progress->first.batches);
    seconds_left = fmin(seconds_left, fmax(0, progress->deadline - now));
    double samples_per_second = (double)(reached.samples - progress->first.samples) / elapsed;

    char loss[32] = "";
    if (reached.has_loss)
        snprintf(loss, sizeof loss, "  loss %.4g", reached.loss);
    char status[384];
    snprintf(status, sizeof status, "%" PRId64 "/%" PRId64 "%s  %.0f samples/s  %s left", reached.batches,
             progress->total_batches, loss, samples_per_second, cv_seconds_text(seconds_left).text);

    if (progress->is_on_terminal)
        draw_bar(progress, status, (double)reached.batches / (double)progress->total_batches);
    else
        cv_log("%s  %s", progress->label, status);
}

void cv_progress_end(cv_progress *progress)
{
    if (progress->is_drawn)
        cv_log_status("");
    progress->is_drawn = false;
}

static cv_short_text number_text(double value)
{
    cv_short_text number = {"undefined"};
    if (!isnan(value))
        snprintf(number.text, sizeof number.text, "%.4g", value);
    return number;
}

void cv_progress_row(const char *label, const cv_config *config, const cv_log_row *row, bool is_best)
{
    char text[1 << 15] = ""; /* as for a line of the log */
    size_t length = 0;
    for (int split = 0; split < cv_logged_splits(row->is_validated); split++) {
        for (int i = 0; i < config->column_count; i++) {
            cv_short_text number = number_text(row->measured[split].values[i]);
            length += snprintf(text + length, sizeof text - length, "  %s_%s %s", cv_split_names[split],
                               config->columns[i].name, number.text);
        }
    }

    for (int i = 0; i < config->norm_column_count; i++) {
        const cv_norm_column *column = &config->norm_columns[i];
        cv_short_text number = number_text(row->gradient_norms[column->phase]);
        length += snprintf(text + length, sizeof text - length, "  %s %s", column->name, number.text);
    }

    cv_log("%s%s  %s%s", label, text, cv_seconds_text(row->seconds).text, is_best ? "  (best)" : "");
}
