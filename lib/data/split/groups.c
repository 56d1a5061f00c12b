/* Numbering a split's groups, and sorting its rows by them. */
#include "data/split/groups.h"

#include "data/split/reader.h"
#include "yaml/fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* From here up, neighbouring whole numbers can be the same float. */
static const float FIRST_INEXACT_FLOAT = 1 << 24;

typedef struct {
    float *values; /* ascending, and all different */
    int count;
} value_set;

static int compare_floats(const void *a, const void *b)
{
    float left = *(const float *)a;
    float right = *(const float *)b;
    return (left > right) - (left < right);
}

/* Sorts `values` in place, and leaves the different ones at the front. */
static value_set distinct_values(float *values, int64_t count)
{
    qsort(values, count, sizeof(float), compare_floats);

    value_set set = {.values = values};
    for (int64_t i = 0; i < count; i++) {
        if (set.count == 0 || values[i] != values[set.count - 1])
            values[set.count++] = values[i];
    }
    return set;
}

static const char *name_of_group(const cv_source *source, float value, cv_arena *arena, cv_error *err)
{
    if (source->text_count > 0)
        return source->texts[(int)value];

    double number = value + 0.0; /* which turns -0 into 0 */
    if (value == floorf(value))
        return cv_arena_format(arena, err, "%.0f", number);
    return cv_arena_format(arena, err, "%.7g", number);
}

static bool name_groups(cv_split *split, value_set set, cv_arena *arena, cv_error *err)
{
    const cv_source *source = &split->sources[CV_GROUP];
    float largest_magnitude = fmaxf(-set.values[0], set.values[set.count - 1]);
    if (largest_magnitude >= FIRST_INEXACT_FLOAT)
        return cv_refuse(
            err, "%s: groups that are numbered from 2^24 up cannot be told apart as float32; store them as text",
            source->paths[0]);

    split->group_count = set.count;
    split->group_names = cv_arena_alloc(arena, set.count, sizeof(char *), err);
    if (!split->group_names)
        return false;

    for (int i = 0; i < set.count; i++) {
        split->group_names[i] = name_of_group(source, set.values[i], arena, err);
        if (!split->group_names[i])
            return false;
    }
    return true;
}

/* `values` has the group of each sample. */
static bool number_groups(cv_split *split, const float *values, value_set set, cv_arena *arena, cv_error *err)
{
    const cv_source *x = &split->sources[CV_X];
    int *groups = cv_arena_alloc(arena, x->first_rows[x->file_count], sizeof(int), err);
    if (!groups)
        return false;

    for (int64_t sample = 0; sample < split->samples; sample++) {
        const float *found = bsearch(&values[sample], set.values, set.count, sizeof(float), compare_floats);
        groups[cv_split_row(split, sample)] = (int)(found - set.values);
    }
    split->groups = groups;
    return true;
}

bool cv_split_read_groups(cv_split *split, cv_arena *arena, cv_error *err)
{
    const cv_source *source = &split->sources[CV_GROUP];
    if (source->floats != 1 || source->shape_count > 1)
        return cv_yaml_refuse(cv_args_get(split->spec, "group"), err,
                              "a sample's group is one real number or one text, not %s %s",
                              source->is_complex ? "complex" : "real", cv_shape_text(source->shape).text);

    bool ok = false;
    cv_reader reader = {.split = split, .access = CV_READ_IN_ORDER};
    float *values = cv_alloc(split->samples, sizeof(float), err);
    float *sorted = cv_alloc(split->samples, sizeof(float), err);
    if (!values || !sorted)
        goto done;

    for (int64_t sample = 0; sample < split->samples; sample++) {
        if (!cv_reader_read_source(&reader, CV_GROUP, cv_split_row(split, sample), &values[sample], err))
            goto done;
    }

    memcpy(sorted, values, split->samples * sizeof(float));
    value_set set = distinct_values(sorted, split->samples);
    if (!name_groups(split, set, arena, err))
        goto done;
    ok = number_groups(split, values, set, arena, err);

done:
    cv_reader_close(&reader);
    free(values);
    free(sorted);
    return ok;
}

/* A counting sort. */
bool cv_split_group(const cv_split *split, cv_grouping *grouping, cv_arena *arena, cv_error *err)
{
    *grouping = (cv_grouping){.are_runs = true};
    grouping->rows = cv_arena_alloc(arena, split->samples, sizeof(int64_t), err);
    grouping->first = cv_arena_alloc(arena, split->group_count + 1, sizeof(int64_t), err);
    grouping->order = cv_arena_alloc(arena, split->group_count, sizeof(int), err);
    int64_t *placed = cv_arena_alloc(arena, split->group_count, sizeof(int64_t), err);
    if (!grouping->rows || !grouping->first || !grouping->order || !placed)
        return false;

    for (int64_t sample = 0; sample < split->samples; sample++) {
        int group = split->groups[cv_split_row(split, sample)];
        grouping->first[group + 1]++;
    }
    for (int group = 0; group < split->group_count; group++)
        grouping->first[group + 1] += grouping->first[group];

    for (int64_t sample = 0; sample < split->samples; sample++) {
        int64_t row = cv_split_row(split, sample);
        int group = split->groups[row];
        if (placed[group] == 0)
            grouping->order[grouping->count++] = group;
        if (group != grouping->order[grouping->count - 1])
            grouping->are_runs = false;

        grouping->rows[grouping->first[group] + placed[group]] = row;
        placed[group]++;
    }
    return true;
}
