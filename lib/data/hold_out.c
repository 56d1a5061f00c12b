/* Drawing one split from another. Both keep the order of the files. */
#include "data/internal.h"
#include "math/random.h"

#include <math.h>

typedef struct {
    int64_t left, wanted; /* samples not yet decided on, and how many of them should be held out */
} stratum;

typedef struct {
    const cv_split *whole;
    cv_random key;
    int *classes; /* by sample; all 0 unless stratified */
    stratum *strata;
    int stratum_count;
    bool *is_held;
    cv_arena arena;
} draw;

/* A label, or the largest entry of a one-hot row. Its class here is its number in order of first appearance. */
static bool read_classes(draw *d, const cv_yaml *spec, cv_error *err)
{
    const cv_source *y = &d->whole->sources[CV_Y];
    if (!y->exists || y->is_complex || cv_shape_squeezed(y->shape).ndim > 1)
        return cv_yaml_refuse(spec, err, "stratify needs a y with one class for each sample");
    cv_reader reader = {.split = d->whole, .access = CV_READ_IN_ORDER};
    cv_names seen = {0};
    float *places[CV_MAX_SOURCES] = {0};
    bool ok = true;
    for (int i = 0; ok && i < CV_MAX_SOURCES; i++)
        if (i == CV_Y || d->whole->task)
            ok = (places[i] = cv_arena_alloc(&d->arena, d->whole->sources[i].floats, sizeof(float), err)) != NULL;
    for (int64_t i = 0; ok && i < d->whole->samples; i++) {
        const float *row = places[CV_Y];
        int64_t top = 0;
        ok = cv_reader_read(&reader, i, places, err);
        for (int64_t k = 1; k < y->floats; k++)
            top = row[k] > row[top] ? k : top;
        float label = y->floats > 1 ? (float)top : row[0];
        char name[64];
        ok = ok && (label == floorf(label) ||
                    cv_yaml_refuse(spec, err, "stratify needs classes, but y has the value %g", label));
        ok = ok && (d->classes[i] = cv_names_add(&seen, name, snprintf(name, sizeof name, "%.0f", label), err)) >= 0;
    }
    d->stratum_count = seen.count;
    cv_names_free(&seen);
    cv_reader_close(&reader);
    return ok;
}

/* Each class gets its share, rounded so that the shares add up. */
static void share_out(draw *d, int64_t count)
{
    int64_t before = 0, given = 0;
    for (int64_t i = 0; i < d->whole->samples; i++)
        d->strata[d->classes[i]].left++;
    for (stratum *s = d->strata; s < d->strata + d->stratum_count; given += s++->wanted) {
        before += s->left;
        s->wanted = llround((double)before * (double)count / (double)d->whole->samples) - given;
    }
}

/* Selection sampling: each is taken with the chance that leaves exactly the wanted number taken at the end. */
static void draw_samples(draw *d)
{
    for (int64_t i = 0; i < d->whole->samples; i++) {
        stratum *s = &d->strata[d->classes[i]];
        d->is_held[i] = (int64_t)cv_random_below(&d->key, i, s->left--) < s->wanted;
        s->wanted -= d->is_held[i];
    }
}

/* In a seeded order, a group is taken if that brings its class, which is that of its first sample, nearer its share.
 * If none is, the first is taken all the same. */
static bool draw_groups(draw *d, cv_error *err)
{
    const cv_split *whole = d->whole;
    struct {
        int64_t size;
        int class;
        bool is_held;
    } *groups = cv_arena_alloc(&d->arena, whole->group_count, sizeof *groups, err);
    if (!groups)
        return false;
    for (int64_t i = whole->samples - 1; i >= 0; i--) {
        groups[whole->groups[cv_split_row(whole, i)]].size++;
        groups[whole->groups[cv_split_row(whole, i)]].class = d->classes[i];
    }
    for (int64_t turn = 0, held = 0; turn < 2 * (int64_t)whole->group_count; turn++) {
        int64_t at = cv_random_permute(&d->key, turn % whole->group_count, whole->group_count), size = groups[at].size;
        stratum *s = &d->strata[groups[at].class];
        if (held + size == whole->samples || (turn < whole->group_count ? size >= 2 * s->wanted : held > 0))
            continue;
        groups[at].is_held = true;
        s->wanted -= size;
        held += size;
    }
    for (int64_t i = 0; i < whole->samples; i++)
        d->is_held[i] = groups[whole->groups[cv_split_row(whole, i)]].is_held;
    return true;
}

static bool decide(draw *d, const cv_yaml *spec, int64_t count, cv_error *err)
{
    bool by_group = cv_yaml_is(spec, "by", "group");
    if (by_group && !d->whole->groups)
        return cv_yaml_refuse(cv_yaml_get(spec, "by"), err, "`by: group` needs a 'group' on the split %s",
                              d->whole->name);
    d->classes = cv_arena_alloc(&d->arena, d->whole->samples, sizeof(int), err);
    d->is_held = cv_arena_alloc(&d->arena, d->whole->samples, sizeof(bool), err);
    if (!d->classes || !d->is_held || (cv_yaml_int(spec, "stratify") && !read_classes(d, spec, err)))
        return false;
    d->strata = cv_arena_alloc(&d->arena, d->stratum_count, sizeof(stratum), err);
    if (!d->strata)
        return false;
    share_out(d, count);
    if (!by_group)
        draw_samples(d);
    return !by_group || draw_groups(d, err);
}

static bool divide(cv_split *part, cv_split *whole, const bool *is_held, cv_arena *arena, cv_error *err)
{
    int64_t count = 0, *rows = cv_arena_alloc(arena, whole->samples, sizeof(int64_t), err);
    for (int64_t i = 0; i < whole->samples; i++)
        count += is_held[i];
    if (!count)
        return cv_yaml_refuse(part->spec, err, "%s has only one group, which cannot be kept whole on both sides",
                              whole->name);
    for (int64_t i = 0, held = 0; rows && i < whole->samples; held += is_held[i++])
        rows[is_held[i] ? held : count + i - held] = cv_split_row(whole, i);
    if (!rows)
        return false;
    cv_split own = *part;
    *part = *whole;
    part->name = own.name;
    part->spec = own.spec;
    part->rows = rows;
    part->samples = count;
    whole->rows = rows + count;
    whole->samples -= count;
    return true;
}

bool cv_split_hold_out(cv_split *part, cv_split *whole, int64_t total, cv_arena *arena, cv_error *err)
{
    const cv_yaml *spec = part->spec;
    int64_t count = llround(cv_yaml_real(spec, "fraction") * (double)total);
    if (count < 1 || count >= whole->samples)
        return cv_yaml_refuse(cv_yaml_get(spec, "fraction"), err,
                              "this fraction of %" PRId64 " samples leaves %s with none", total,
                              count < 1 ? part->name : whole->name);
    draw d = {whole, {.seed = cv_yaml_int(spec, "seed"), .purpose = CV_RANDOM_HOLD_OUT}, .stratum_count = 1};
    bool ok = decide(&d, spec, count, err) && divide(part, whole, d.is_held, arena, err);
    cv_arena_free(&d.arena);
    return ok;
}
