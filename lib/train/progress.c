#include "train/progress.h"

#include <math.h>

void cv_progress_begin(cv_progress *p, const char *label, const cv_pass *pass, int64_t first, int64_t total,
                       int64_t later_batches)
{
    *p = (cv_progress){
        .first = first, .total = total, .first_samples = pass->tally.seen.samples, .later_batches = later_batches};
    snprintf(p->label, sizeof p->label, "%s", label);
    p->is_terminal = cv_log_columns() > 0;
    p->start = p->shown = cv_seconds();
}

static void draw_bar(cv_progress *p, const char *status, double share)
{
    enum { WIDEST_BAR = 30 };
    int columns = cv_log_columns();
    int width = (int)cv_max(0, cv_min(WIDEST_BAR, columns - (int64_t)(strlen(p->label) + strlen(status)) - 5));
    char bar[WIDEST_BAR + 1] = "", whole[512];
    for (int i = 0; i < width; i++)
        bar[i] = i < share * width ? '#' : '-';
    snprintf(whole, sizeof whole, width ? "%s [%s] %s" : "%s %s%s", p->label, bar, status);
    cv_log_status(whole);
    p->is_drawn = true;
}

void cv_progress_update(cv_progress *p, const cv_pass *pass, int64_t done)
{
    double now = cv_seconds(), elapsed = now - p->start;
    if (cv_log_is_muted() || now - p->shown < (p->is_terminal ? 0.1 : 10))
        return;
    p->shown = now;
    const double *sums = pass->tally.sums;
    char loss[32] = "";
    if (pass->network->has_figures && (!pass->network->needs_census || sums[0] != 0))
        snprintf(loss, sizeof loss, "  loss %.4g", sums[0] / sums[1]);
    double left = elapsed * (double)(p->total - done + p->later_batches) / (double)(done - p->first);
    char status[384];
    snprintf(status, sizeof status, "%" PRId64 "/%" PRId64 "%s  %.0f samples/s  %s left", done, p->total, loss,
             (double)(pass->tally.seen.samples - p->first_samples) / elapsed, cv_seconds_text(left).text);
    if (p->is_terminal)
        draw_bar(p, status, (double)done / (double)p->total);
    else
        cv_log("%s  %s", p->label, status);
}

void cv_progress_end(cv_progress *p)
{
    if (p->is_drawn)
        cv_log_status("");
    p->is_drawn = false;
}

void cv_progress_row(const char *label, const cv_experiment *e, const cv_row *row, bool is_best)
{
    char text[4096] = "";
    size_t used = 0;
    for (int split = CV_TRAIN; split <= (row->is_validated ? CV_VAL : CV_TRAIN); split++)
        for (int figure = 0; figure < e->config->logged_count; figure++) {
            double value = row->figures[split].values[figure];
            used += snprintf(text + used, sizeof text - used, isnan(value) ? "  %s_%s undefined" : "  %s_%s %.4g",
                             cv_split_names[split], e->config->logged_names[figure], value);
        }
    cv_log("%s%s  %s%s", label, text, cv_seconds_text(row->seconds).text, is_best ? "  (best)" : "");
}
