/* Choosing the samples that are held out. They fall into strata, each of which gives its share: a stratum for each
 * class with `stratify`, and otherwise one for all. */
#include "data/split/hold_out.h"

#include "base/names.h"
#include "data/split/reader.h"
#include "math/random.h"
#include "yaml/fields.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

typedef struct {
    int64_t undecided; /* samples */
    int64_t wanted;    /* how many of them should be held out */
} stratum;

typedef struct {
    const cv_split *whole;
    const cv_yaml *node; /* the part's, to locate errors */
    cv_random key;

    stratum *strata;
    int stratum_count;
    int *stratum_of; /* by sample */
    bool *is_held;   /* by sample */
    cv_arena arena;
} selection;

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
static bool make_places(selection *chosen, float *places[CV_MAX_SOURCES], cv_error *err)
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
static bool read_classes(selection *chosen, cv_reader *reader, cv_names *classes, cv_error *err)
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

static bool stratify(selection *chosen, cv_error *err)
{
    const cv_source *y = &chosen->whole->sources[CV_Y];
    if (!y->exists || y->is_complex || cv_shape_squeezed(y->shape).ndim > 1)
        return cv_yaml_refuse(chosen->node, err, "stratify needs a y with one class for each sample");

    cv_reader reader = {.split = chosen->whole, .access = CV_READ_IN_ORDER};
    cv_names classes = {0};
    bool ok = read_classes(chosen, &reader, &classes, err);
    cv_names_free(&classes);
    cv_reader_close(&reader);
    return ok;
}

/* Each stratum gets its share of `count`. It is the running total that is rounded, so the shares add up. */
static void share_out(selection *chosen, int64_t count)
{
    int64_t samples = chosen->whole->samples;
    for (int64_t sample = 0; sample < samples; sample++)
        chosen->strata[chosen->stratum_of[sample]].undecided++;

    int64_t samples_so_far = 0;
    int64_t wanted_so_far = 0;
    for (int i = 0; i < chosen->stratum_count; i++) {
        stratum *own = &chosen->strata[i];
        samples_so_far += own->undecided;
        own->wanted = llround((double)samples_so_far * (double)count / (double)samples) - wanted_so_far;
        wanted_so_far += own->wanted;
    }
}

/* Selection sampling (Knuth's Algorithm S): each sample is taken with the chance wanted / undecided. That takes exactly
 * the wanted number, and makes every such subset equally likely. */
static void select_samples(selection *chosen)
{
    for (int64_t sample = 0; sample < chosen->whole->samples; sample++) {
        stratum *own = &chosen->strata[chosen->stratum_of[sample]];
        int64_t draw = (int64_t)cv_random_below(&chosen->key, sample, own->undecided);
        own->undecided--;

        if (draw < own->wanted) {
            chosen->is_held[sample] = true;
            own->wanted--;
        }
    }
}

typedef struct {
    int64_t size;
    int stratum; /* of its first sample */
    bool is_held;
} group_tally;

static int group_of(const cv_split *split, int64_t sample)
{
    return split->groups[cv_split_row(split, sample)];
}

/* In a seeded order, a group is taken if that brings its stratum nearer to its share: that is, if |wanted - size| is
 * below wanted. The last samples of the whole are never taken. Returns how many samples were. */
static int64_t hold_groups_that_fit(selection *chosen, group_tally *groups)
{
    const cv_split *whole = chosen->whole;
    int64_t held = 0;
    for (int turn = 0; turn < whole->group_count; turn++) {
        group_tally *group = &groups[cv_random_permute(&chosen->key, turn, whole->group_count)];
        stratum *own = &chosen->strata[group->stratum];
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
static void hold_one_group(const selection *chosen, group_tally *groups)
{
    const cv_split *whole = chosen->whole;
    for (int turn = 0; turn < whole->group_count; turn++) {
        group_tally *group = &groups[cv_random_permute(&chosen->key, turn, whole->group_count)];
        if (group->size > 0 && group->size < whole->samples) {
            group->is_held = true;
            return;
        }
    }
}

static bool select_groups(selection *chosen, cv_error *err)
{
    const cv_split *whole = chosen->whole;
    group_tally *groups = cv_arena_alloc(&chosen->arena, whole->group_count, sizeof *groups, err);
    if (!groups)
        return false;

    for (int64_t sample = 0; sample < whole->samples; sample++) {
        group_tally *group = &groups[group_of(whole, sample)];
        if (group->size == 0)
            group->stratum = chosen->stratum_of[sample];
        group->size++;
    }

    int64_t held = hold_groups_that_fit(chosen, groups);
    if (held == 0)
        hold_one_group(chosen, groups);

    for (int64_t sample = 0; sample < whole->samples; sample++)
        chosen->is_held[sample] = groups[group_of(whole, sample)].is_held;
    return true;
}

/* Sets `is_held` for `count` samples, or for about as many if groups stay whole. */
static bool choose(selection *chosen, const cv_hold_out_spec *how, int64_t count, cv_error *err)
{
    const cv_split *whole = chosen->whole;
    if (how->by == CV_HOLD_OUT_GROUPS && !whole->groups)
        return cv_yaml_refuse(cv_args_get(chosen->node, "by"), err, "`by: group` needs a 'group' on the split %s",
                              whole->name);

    chosen->stratum_of = cv_arena_alloc(&chosen->arena, whole->samples, sizeof(int), err);
    chosen->is_held = cv_arena_alloc(&chosen->arena, whole->samples, sizeof(bool), err);
    if (!chosen->stratum_of || !chosen->is_held)
        return false;

    chosen->stratum_count = 1;
    if (how->stratify && !stratify(chosen, err))
        return false;
    chosen->strata = cv_arena_alloc(&chosen->arena, chosen->stratum_count, sizeof(stratum), err);
    if (!chosen->strata)
        return false;
    share_out(chosen, count);

    if (how->by == CV_HOLD_OUT_GROUPS)
        return select_groups(chosen, err);
    select_samples(chosen);
    return true;
}

static bool divide(cv_split *part, cv_split *whole, const bool *is_held, cv_arena *arena, cv_error *err)
{
    int64_t held = 0;
    for (int64_t sample = 0; sample < whole->samples; sample++)
        held += is_held[sample];
    if (held == 0)
        return cv_yaml_refuse(part->spec, err, "%s has only one group, which cannot be kept whole on both sides",
                              whole->name);

    /* The part's rows, and then the rest. */
    int64_t *rows = cv_arena_alloc(arena, whole->samples, sizeof(int64_t), err);
    if (!rows)
        return false;
    int64_t *next_held = rows;
    int64_t *next_left = rows + held;
    for (int64_t sample = 0; sample < whole->samples; sample++) {
        if (is_held[sample])
            *next_held++ = cv_split_row(whole, sample);
        else
            *next_left++ = cv_split_row(whole, sample);
    }

    const char *name = part->name;
    const cv_yaml *spec = part->spec;
    *part = *whole;
    part->name = name;
    part->spec = spec;
    part->rows = rows;
    part->samples = held;

    whole->rows = rows + held;
    whole->samples -= held;
    return true;
}

bool cv_split_hold_out(cv_split *part, const cv_hold_out_spec *how, cv_split *whole, int64_t total, cv_arena *arena,
                       cv_error *err)
{
    int64_t count = llround(how->fraction * (double)total);
    if (count < 1 || count >= whole->samples) {
        const char *emptied = count < 1 ? part->name : whole->name;
        return cv_yaml_refuse(cv_args_get(part->spec, "fraction"), err,
                              "this fraction of %" PRId64 " samples leaves %s with none", total, emptied);
    }

    selection chosen = {
        .whole = whole,
        .node = part->spec,
        .key = {.seed = how->seed, .purpose = CV_RANDOM_HOLD_OUT},
    };
    bool ok = choose(&chosen, how, count, err);
    if (ok)
        ok = divide(part, whole, chosen.is_held, arena, err);
    cv_arena_free(&chosen.arena);
    return ok;
}
