#include "run/epochs/top_epochs.h"

#include <math.h>
#include <stdlib.h>

static bool is_better(const cv_top_epochs *top, double value, double other)
{
    return top->config->monitor.maximises ? value > other : value < other;
}

static cv_logged_value *find_worst(const cv_top_epochs *top)
{
    cv_logged_value *worst = top->items;
    for (cv_logged_value *item = top->items; item < top->items + top->count; item++) {
        bool loses_tie = item->value == worst->value && item->epoch > worst->epoch;
        if (loses_tie || is_better(top, worst->value, item->value))
            worst = item;
    }
    return worst;
}

bool cv_top_epochs_admit(const cv_top_epochs *top, double value)
{
    if (top->config->top_k == 0 || !isfinite(value))
        return false;
    if (top->count < top->config->top_k)
        return true;
    return is_better(top, cv_log_file_round(value), find_worst(top)->value);
}

bool cv_top_epochs_offer(cv_top_epochs *top, int64_t epoch, double value, int64_t *dropped, cv_error *err)
{
    *dropped = 0;
    if (!cv_top_epochs_admit(top, value))
        return true;

    cv_logged_value newcomer = {.epoch = epoch, .value = cv_log_file_round(value)};
    if (top->count == top->config->top_k) {
        cv_logged_value *worst = find_worst(top);
        *dropped = worst->epoch;
        *worst = newcomer;
        return true;
    }

    cv_logged_value *items = cv_arena_grow(&top->arena, top->items, top->count, sizeof *items, err);
    if (!items)
        return false;
    top->items = items;
    top->items[top->count++] = newcomer;
    return true;
}

bool cv_top_epochs_open(cv_top_epochs *top, const cv_config *config, const char *log, cv_error *err)
{
    *top = (cv_top_epochs){.config = &config->checkpoint};
    if (top->config->top_k == 0)
        return true;

    int64_t rows = 0;
    cv_logged_value *column = cv_log_file_read_column(log, config, &top->config->monitor, &rows, err);
    if (!column)
        return false;

    bool ok = true;
    for (int64_t row = 0; ok && row < rows; row++) {
        int64_t dropped;
        ok = cv_top_epochs_offer(top, column[row].epoch, column[row].value, &dropped, err);
    }
    free(column);
    return ok;
}

void cv_top_epochs_close(cv_top_epochs *top)
{
    cv_arena_free(&top->arena);
}
