/* Holding out a share of the samples, at random. */
#include "data/hold_out/ways.h"

#include <math.h>

typedef struct {
    int64_t undecided; /* samples */
    int64_t wanted;    /* how many of them should be held out */
} stratum;

/* Each stratum gets its share of `count`. It is the running total that is rounded, so the shares add up. */
static void share_out(const cv_selection *chosen, stratum *strata, int64_t count)
{
    int64_t samples = chosen->whole->samples;
    int64_t samples_so_far = 0;
    int64_t wanted_so_far = 0;
    for (int i = 0; i < chosen->stratum_count; i++) {
        stratum *own = &strata[i];
        own->undecided = chosen->stratum_sizes[i];
        samples_so_far += own->undecided;
        own->wanted = llround((double)samples_so_far * (double)count / (double)samples) - wanted_so_far;
        wanted_so_far += own->wanted;
    }
}

/* Selection sampling (Knuth's Algorithm S): each sample is taken with the chance wanted / undecided. That takes exactly
 * the wanted number, and makes every such subset equally likely. */
static void select_samples(cv_selection *chosen, stratum *strata)
{
    for (int64_t sample = 0; sample < chosen->whole->samples; sample++) {
        stratum *own = &strata[chosen->stratum_of[sample]];
        int64_t draw = (int64_t)cv_random_below(&chosen->key, sample, own->undecided);
        own->undecided--;

        if (draw < own->wanted) {
            chosen->fates[sample] = CV_SAMPLE_IS_HELD;
            own->wanted--;
        }
    }
}

/* In a seeded order, a group is taken if that brings its stratum nearer to its share: that is, if |wanted - size| is
 * below wanted. The last samples of the whole are never taken. Returns how many samples were. */
static int64_t hold_groups_that_fit(const cv_selection *chosen, stratum *strata, cv_selected_group *groups)
{
    const cv_split *whole = chosen->whole;
    int64_t held = 0;
    for (int turn = 0; turn < chosen->group_count; turn++) {
        cv_selected_group *group = cv_selection_group_at(chosen, groups, turn);
        stratum *own = &strata[group->stratum];
        bool brings_it_nearer = group->size < 2 * own->wanted;
        if (!brings_it_nearer || held + group->size == whole->samples)
            continue;

        group->is_held = true;
        own->wanted -= group->size;
        held += group->size;
    }
    return held;
}

/* The first in the same order that has some of the samples, but not all. */
static bool hold_one_group(const cv_selection *chosen, cv_selected_group *groups, cv_error *err)
{
    const cv_split *whole = chosen->whole;
    for (int turn = 0; turn < chosen->group_count; turn++) {
        cv_selected_group *group = cv_selection_group_at(chosen, groups, turn);
        if (group->size > 0 && group->size < whole->samples) {
            group->is_held = true;
            return true;
        }
    }
    return cv_yaml_refuse(chosen->node, err, "%s has only one group, which cannot be kept whole on both sides",
                          whole->name);
}

static bool select_groups(cv_selection *chosen, stratum *strata, cv_error *err)
{
    cv_selected_group *groups = cv_selection_list_groups(chosen, err);
    if (!groups)
        return false;

    int64_t held = hold_groups_that_fit(chosen, strata, groups);
    if (held == 0 && !hold_one_group(chosen, groups, err))
        return false;

    cv_selection_follow_groups(chosen, groups);
    return true;
}

bool cv_select_at_random(cv_selection *chosen, int64_t count, cv_error *err)
{
    stratum *strata = cv_arena_alloc(&chosen->arena, chosen->stratum_count, sizeof *strata, err);
    if (!strata)
        return false;
    share_out(chosen, strata, count);

    if (chosen->group_of)
        return select_groups(chosen, strata, err);
    select_samples(chosen, strata);
    return true;
}
