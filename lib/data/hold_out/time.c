/* Holding out a period. With windows of 10 and a hop of 1, the last fifth of a recording of 100 samples is:
 *
 *   starts 0 to 70    stay        they end by sample 79
 *   starts 71 to 79   dropped     they straddle the cut
 *   starts 80 to 90   held out */
#include "data/hold_out/ways.h"

#include <math.h>

static cv_fate fate_of(cv_interval interval, double length, cv_period period)
{
    int64_t from = llround(period.from * length);
    int64_t to = llround(period.to * length);

    /* What reaches beyond the ends is padding. */
    int64_t start = cv_max(interval.start, 0);
    int64_t end = cv_min(interval.start + interval.extent, (int64_t)ceil(length));

    if (end <= from || start >= to)
        return CV_SAMPLE_STAYS;
    return start >= from && end <= to ? CV_SAMPLE_IS_HELD : CV_SAMPLE_IS_DROPPED;
}

static void select_pieces(cv_selection *chosen, cv_period period)
{
    const cv_source *x = &chosen->whole->sources[CV_X];
    for (int64_t sample = 0; sample < chosen->whole->samples; sample++) {
        int64_t row = cv_split_row(chosen->whole, sample);
        int64_t length = x->grids[cv_source_file_holding(x, row)].length;
        chosen->fates[sample] = fate_of(cv_source_interval(x, row), (double)length, period);
    }
}

/* Each stratum's rows are taken for one recording, of which the whole may have only the earlier part left. */
static bool select_rows(cv_selection *chosen, cv_period period, cv_error *err)
{
    int64_t *counts = cv_arena_alloc(&chosen->arena, chosen->stratum_count, sizeof(int64_t), err);
    if (!counts)
        return false;

    cv_period of_the_rest = {.from = period.from / period.earlier, .to = period.to / period.earlier};
    for (int64_t sample = 0; sample < chosen->whole->samples; sample++) {
        int stratum = chosen->stratum_of[sample];
        cv_interval interval = {.start = counts[stratum]++, .extent = 1};
        chosen->fates[sample] = fate_of(interval, (double)chosen->stratum_sizes[stratum], of_the_rest);
    }
    return true;
}

bool cv_select_period(cv_selection *chosen, cv_period period, cv_error *err)
{
    if (!cv_cut_is_into_pieces(&chosen->whole->sources[CV_X].cut))
        return select_rows(chosen, period, err);

    select_pieces(chosen, period);
    return true;
}
