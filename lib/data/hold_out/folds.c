/* Dealing samples or groups to folds. The deal follows from the seed alone, so the folds cover each sample once. */
#include "data/hold_out/ways.h"

/* The samples are lined up stratum by stratum, each in a seeded order, and dealt to the folds in turn. */
static bool deal_samples(cv_selection *chosen, cv_error *err)
{
    int64_t *next_place = cv_arena_alloc(&chosen->arena, chosen->stratum_count, sizeof(int64_t), err);
    if (!next_place)
        return false;
    for (int stratum = 1; stratum < chosen->stratum_count; stratum++)
        next_place[stratum] = next_place[stratum - 1] + chosen->stratum_sizes[stratum - 1];

    int64_t samples = chosen->whole->samples;
    for (int64_t turn = 0; turn < samples; turn++) {
        int64_t sample = cv_random_permute(&chosen->key, turn, samples);
        int64_t place = next_place[chosen->stratum_of[sample]]++;
        if (place % chosen->how->folds == chosen->how->fold)
            chosen->fates[sample] = CV_SAMPLE_IS_HELD;
    }
    return true;
}

typedef struct {
    int64_t of_stratum, in_all; /* samples */
} fold_size;

static int64_t smallest_fold(const fold_size *sizes, int64_t folds)
{
    int64_t smallest = 0;
    for (int64_t fold = 1; fold < folds; fold++) {
        const fold_size *best = &sizes[smallest];
        bool ties = sizes[fold].of_stratum == best->of_stratum;
        if (sizes[fold].of_stratum < best->of_stratum || (ties && sizes[fold].in_all < best->in_all))
            smallest = fold;
    }
    return smallest;
}

/* The groups in their seeded order, stratum by stratum: a counting sort. */
static cv_selected_group **line_up_groups(cv_selection *chosen, cv_selected_group *groups, cv_error *err)
{
    int count = chosen->group_count;
    cv_selected_group **line = cv_arena_alloc(&chosen->arena, count, sizeof(cv_selected_group *), err);
    int *next_place = cv_arena_alloc(&chosen->arena, chosen->stratum_count + 1, sizeof(int), err);
    if (!line || !next_place)
        return NULL;

    for (int i = 0; i < count; i++)
        next_place[groups[i].stratum + 1]++;
    for (int stratum = 0; stratum < chosen->stratum_count; stratum++)
        next_place[stratum + 1] += next_place[stratum];

    for (int turn = 0; turn < count; turn++) {
        cv_selected_group *group = cv_selection_group_at(chosen, groups, turn);
        line[next_place[group->stratum]++] = group;
    }
    return line;
}

/* Each group goes to the fold that has the fewest samples of its stratum. */
static bool deal_groups(cv_selection *chosen, cv_error *err)
{
    int64_t folds = chosen->how->folds;
    cv_selected_group *groups = cv_selection_list_groups(chosen, err);
    cv_selected_group **line = groups ? line_up_groups(chosen, groups, err) : NULL;
    fold_size *sizes = cv_arena_alloc(&chosen->arena, folds, sizeof *sizes, err);
    if (!line || !sizes)
        return false;

    for (int i = 0; i < chosen->group_count; i++) {
        bool starts_stratum = i > 0 && line[i]->stratum != line[i - 1]->stratum;
        for (int64_t fold = 0; starts_stratum && fold < folds; fold++)
            sizes[fold].of_stratum = 0;

        int64_t fold = smallest_fold(sizes, folds);
        sizes[fold].of_stratum += line[i]->size;
        sizes[fold].in_all += line[i]->size;
        line[i]->is_held = fold == chosen->how->fold;
    }

    for (int64_t fold = 0; fold < folds; fold++)
        if (sizes[fold].in_all == 0)
            return cv_yaml_refuse(chosen->node, err, "%s has fewer groups than there are folds", chosen->whole->name);

    cv_selection_follow_groups(chosen, groups);
    return true;
}

bool cv_select_fold(cv_selection *chosen, cv_error *err)
{
    if (chosen->group_of)
        return deal_groups(chosen, err);

    if (chosen->whole->samples < chosen->how->folds)
        return cv_yaml_refuse(chosen->node, err, "%s has fewer samples than there are folds", chosen->whole->name);
    return deal_samples(chosen, err);
}
