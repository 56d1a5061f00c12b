/* Sorting samples into strata, and counting their groups. */
#include "data/hold_out/selection.h"

#include "base/names.h"
#include "data/split/reader.h"

#include <math.h>
#include <stdio.h>

/* A label, or the place of the first largest entry of a one-hot row. */
static float class_of(const float *y, int64_t floats)
{
    if (floats <= 1)
        return y[0];

    int64_t largest = 0;
    for (int64_t i = 1; i < floats; i++) {
        if (y[i] > y[largest])
            largest = i;
    }
    return (float)largest;
}

/* Files can give y alone, but a generator writes all its sources. */
static bool make_places(cv_selection *chosen, float *places[CV_MAX_SOURCES], cv_error *err)
{
    for (int index = 0; index < CV_MAX_SOURCES; index++) {
        if (index != CV_Y && !chosen->whole->generator)
            continue;
        places[index] = cv_arena_alloc(&chosen->arena, chosen->whole->sources[index].floats, sizeof(float), err);
        if (!places[index])
            return false;
    }
    return true;
}

/* Strata are numbered as their classes first appear. */
static bool read_classes(cv_selection *chosen, cv_reader *reader, cv_names *classes, cv_error *err)
{
    float *places[CV_MAX_SOURCES] = {0};
    if (!make_places(chosen, places, err))
        return false;

    for (int64_t sample = 0; sample < chosen->whole->samples; sample++) {
        if (!cv_reader_read(reader, sample, places, err))
            return false;
        float label = class_of(places[CV_Y], chosen->whole->sources[CV_Y].floats);
        if (label != floorf(label))
            return cv_yaml_refuse(chosen->node, err, "stratify needs classes, but y has the value %g", label);

        char name[64];
        int length = snprintf(name, sizeof name, "%.0f", label);
        chosen->stratum_of[sample] = cv_names_add(classes, name, length, err);
        if (chosen->stratum_of[sample] < 0)
            return false;
    }
    chosen->stratum_count = classes->count;
    return true;
}

static bool stratify(cv_selection *chosen, cv_error *err)
{
    const cv_source *y = &chosen->whole->sources[CV_Y];
    if (!y->exists || y->is_complex || y->shape_count > 1 || cv_shape_squeezed(y->shape).ndim > 1)
        return cv_yaml_refuse(chosen->node, err, "stratify needs a y with one class for each sample");

    cv_reader reader = {.split = chosen->whole, .access = CV_READ_IN_ORDER};
    cv_names classes = {0};
    bool ok = read_classes(chosen, &reader, &classes, err);
    cv_names_free(&classes);
    cv_reader_close(&reader);
    return ok;
}

bool cv_selection_open(cv_selection *chosen, cv_error *err)
{
    int64_t samples = chosen->whole->samples;
    chosen->stratum_of = cv_arena_alloc(&chosen->arena, samples, sizeof(int), err);
    chosen->fates = cv_arena_alloc(&chosen->arena, samples, 1, err);
    if (!chosen->stratum_of || !chosen->fates)
        return false;

    chosen->stratum_count = 1;
    if (chosen->how->stratify && !stratify(chosen, err))
        return false;

    chosen->stratum_sizes = cv_arena_alloc(&chosen->arena, chosen->stratum_count, sizeof(int64_t), err);
    if (!chosen->stratum_sizes)
        return false;
    for (int64_t sample = 0; sample < samples; sample++)
        chosen->stratum_sizes[chosen->stratum_of[sample]]++;
    return true;
}

cv_selected_group *cv_selection_list_groups(cv_selection *chosen, cv_error *err)
{
    const cv_split *whole = chosen->whole;
    cv_selected_group *groups = cv_arena_alloc(&chosen->arena, chosen->group_count, sizeof *groups, err);
    if (!groups)
        return NULL;

    for (int64_t sample = 0; sample < whole->samples; sample++) {
        cv_selected_group *group = &groups[chosen->group_of[sample]];
        if (group->size == 0)
            group->stratum = chosen->stratum_of[sample];
        group->size++;
    }
    return groups;
}

cv_selected_group *cv_selection_group_at(const cv_selection *chosen, cv_selected_group *groups, int turn)
{
    return &groups[cv_random_permute(&chosen->key, turn, chosen->group_count)];
}

void cv_selection_follow_groups(cv_selection *chosen, const cv_selected_group *groups)
{
    for (int64_t sample = 0; sample < chosen->whole->samples; sample++)
        if (groups[chosen->group_of[sample]].is_held)
            chosen->fates[sample] = CV_SAMPLE_IS_HELD;
}
