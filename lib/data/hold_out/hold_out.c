/* Picks the way of choosing, and then divides the whole by what was chosen. */
#include "data/hold_out/hold_out.h"

#include "data/hold_out/ways.h"
#include "yaml/fields.h"

#include <inttypes.h>
#include <math.h>

static bool choose_fraction(cv_selection *chosen, int64_t total, cv_error *err)
{
    int64_t count = llround(chosen->how->fraction * (double)total);
    if (count >= 1 && count < chosen->whole->samples)
        return cv_select_at_random(chosen, count, err);

    const char *emptied = count < 1 ? chosen->name : chosen->whole->name;
    return cv_yaml_refuse(cv_args_get(chosen->node, "fraction"), err,
                          "this fraction of %" PRId64 " samples leaves %s with none", total, emptied);
}

/* A period is taken from what no other has taken from the end. */
static bool choose_period(cv_selection *chosen, cv_hold_out_history *history, cv_error *err)
{
    const cv_hold_out_spec *how = chosen->how;
    double end = 1 - history->share_of_time;
    cv_period period = {.from = end - how->fraction, .to = end, .earlier = end};

    if (how->folds > 0) {
        period.from = end * (double)how->fold / (double)how->folds;
        period.to = end * (double)(how->fold + 1) / (double)how->folds;
    }
    history->share_of_time += how->fraction;
    return cv_select_period(chosen, period, err);
}

static bool form_groups(cv_selection *chosen, cv_error *err)
{
    const cv_split *whole = chosen->whole;
    chosen->group_of = cv_arena_alloc(&chosen->arena, whole->samples, sizeof(int), err);
    if (!chosen->group_of)
        return false;
    if (chosen->how->by == CV_HOLD_OUT_BLOCKS)
        return cv_selection_group_by_block(chosen, err);

    chosen->group_count = whole->group_count;
    for (int64_t sample = 0; sample < whole->samples; sample++)
        chosen->group_of[sample] = whole->groups[cv_split_row(whole, sample)];
    return true;
}

static bool choose(cv_selection *chosen, cv_hold_out_history *history, cv_error *err)
{
    const cv_hold_out_spec *how = chosen->how;
    if (how->by == CV_HOLD_OUT_GROUPS && !chosen->whole->groups)
        return cv_yaml_refuse(cv_args_get(chosen->node, "by"), err, "`by: group` needs a 'group' on the split %s",
                              chosen->whole->name);
    if (!cv_selection_open(chosen, err))
        return false;

    if (how->by == CV_HOLD_OUT_TIME)
        return choose_period(chosen, history, err);
    if (how->by != CV_HOLD_OUT_SAMPLES && !form_groups(chosen, err))
        return false;

    bool ok = how->folds > 0 ? cv_select_fold(chosen, err) : choose_fraction(chosen, history->samples, err);
    if (ok && how->by == CV_HOLD_OUT_BLOCKS)
        ok = cv_selection_drop_overlaps(chosen, err);
    return ok;
}

/* Whether two windows or tiles that follow each other in a file overlap, and end up on different sides. */
static bool sides_overlap(const cv_selection *chosen)
{
    const cv_split *whole = chosen->whole;
    const cv_source *x = &whole->sources[CV_X];
    const cv_cut *cut = &x->cut;
    bool can_overlap = cut->hop[0] < cut->extent[0] || cut->hop[1] < cut->extent[1];
    bool drops_overlaps = chosen->how->by == CV_HOLD_OUT_TIME || chosen->how->by == CV_HOLD_OUT_BLOCKS;
    if (!can_overlap || cut->way == CV_BY_PATCH || drops_overlaps)
        return false;

    for (int64_t sample = 1; sample < whole->samples; sample++) {
        if (chosen->fates[sample] == chosen->fates[sample - 1])
            continue;

        int64_t earlier = cv_split_row(whole, sample - 1);
        int64_t later = cv_split_row(whole, sample);
        int64_t distance = cv_source_interval(x, later).start - cv_source_interval(x, earlier).start;
        bool share_a_file = cv_source_file_holding(x, earlier) == cv_source_file_holding(x, later);
        if (share_a_file && distance > -cut->extent[0] && distance < cut->extent[0])
            return true;
    }
    return false;
}

/* Makes `split` have the whole's samples with this fate. */
static bool take_samples(cv_split *split, const cv_selection *chosen, cv_fate fate, cv_arena *arena, cv_error *err)
{
    const cv_split *whole = chosen->whole;
    int64_t count = 0;
    for (int64_t sample = 0; sample < whole->samples; sample++)
        count += chosen->fates[sample] == fate;
    if (count == 0)
        return cv_yaml_refuse(chosen->node, err,
                              "this leaves %s with no sample; a window or tile that straddles the cut is dropped",
                              split->name);

    int64_t *rows = cv_arena_alloc(arena, count, sizeof(int64_t), err);
    if (!rows)
        return false;

    int64_t *next = rows;
    for (int64_t sample = 0; sample < whole->samples; sample++)
        if (chosen->fates[sample] == fate)
            *next++ = cv_split_row(whole, sample);

    split->rows = rows;
    split->samples = count;
    return true;
}

static bool ignores_stratify(const cv_selection *chosen)
{
    const cv_source *sources = chosen->whole->sources;
    bool is_end_of_pieces = chosen->how->by == CV_HOLD_OUT_TIME && cv_cut_is_into_pieces(&sources[CV_X].cut);
    bool has_a_class_for_each_file = sources[CV_Y].pairing != CV_PAIRED_BY_ROW;
    return chosen->how->stratify && is_end_of_pieces && !has_a_class_for_each_file;
}

static bool divide(cv_split *part, cv_split *whole, const cv_selection *chosen, cv_arena *arena, cv_error *err)
{
    *part = *whole;
    part->name = chosen->name;
    part->spec = chosen->node;
    part->overlaps_its_whole = sides_overlap(chosen);
    part->ignores_stratify = ignores_stratify(chosen);

    if (!take_samples(part, chosen, CV_SAMPLE_IS_HELD, arena, err))
        return false;
    return take_samples(whole, chosen, CV_SAMPLE_STAYS, arena, err);
}

bool cv_split_hold_out(cv_split *part, const cv_hold_out_spec *how, cv_split *whole, cv_hold_out_history *history,
                       cv_arena *arena, cv_error *err)
{
    cv_selection chosen = {
        .whole = whole,
        .how = how,
        .name = part->name,
        .node = part->spec,
        .key = {.seed = how->seed, .purpose = CV_RANDOM_HOLD_OUT},
    };
    bool ok = choose(&chosen, history, err);
    if (ok)
        ok = divide(part, whole, &chosen, arena, err);

    cv_arena_free(&chosen.arena);
    return ok;
}
