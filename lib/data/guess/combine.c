#include "data/guess/combine.h"

#include "base/names.h"
#include "data/guess/names.h"

#include <string.h>

static bool add_key(cv_keys *keys, const char *key, cv_arena *arena, cv_error *err)
{
    keys->items = cv_arena_grow(arena, keys->items, keys->count, sizeof key, err);
    if (!keys->items)
        return false;

    keys->items[keys->count++] = key;
    return true;
}

static bool is_free_and_numeric(const cv_array_summary *array)
{
    return array->is_read && array->key && !array->is_part && !array->is_text;
}

/* Complex parts */

static bool join_parts(cv_summaries *list, int real, int imaginary, const char *name, cv_error *err)
{
    const cv_array_summary *arrays = list->arrays;
    if (!cv_shape_equal(arrays[real].shape, arrays[imaginary].shape))
        return true;

    cv_array_summary joined = arrays[real];
    joined.key = cv_arena_format(list->arena, err, "%s", name);
    joined.is_complex = true;
    joined.is_whole = false;
    joined.numbers = NULL;
    if (!joined.key || !add_key(&joined.parts, arrays[real].key, list->arena, err))
        return false;
    if (!add_key(&joined.imaginary_parts, arrays[imaginary].key, list->arena, err))
        return false;

    list->arrays[real].is_part = true;
    list->arrays[imaginary].is_part = true;
    cv_array_summary *added = cv_summaries_append(list, err);
    if (added)
        *added = joined;
    return added != NULL;
}

/* `rests` numbers what the names have beside their word for a part, and `waiting` has the first array with each. */
static bool join_by_convention(cv_summaries *list, int convention, cv_names *rests, cv_error *err)
{
    int count = list->count;
    int *waiting = cv_arena_alloc(list->arena, count, sizeof(int), err);
    if (!waiting)
        return false;

    for (int i = 0; i < count; i++) {
        const cv_array_summary *array = &list->arrays[i];
        cv_part_name name = cv_part_in_name(array->key, convention);
        if (!is_free_and_numeric(array) || array->is_complex || name.part == CV_NO_PART)
            continue;

        cv_short_text rest;
        snprintf(rest.text, sizeof rest.text, "%d %.180s", array->is_of_targets, name.rest.text);
        int known = rests->count;
        int number = cv_names_add(rests, rest.text, sizeof rest.text, err);
        if (number < 0)
            return false;
        if (number == known)
            waiting[number] = i;

        int other = waiting[number];
        if (list->arrays[other].is_part || cv_part_in_name(list->arrays[other].key, convention).part == name.part)
            continue;

        int real = name.part == CV_REAL_PART ? i : other;
        int imaginary = name.part == CV_REAL_PART ? other : i;
        if (!join_parts(list, real, imaginary, name.rest.text, err))
            return false;
    }
    return true;
}

bool cv_combine_complex_parts(cv_summaries *list, cv_error *err)
{
    bool ok = true;
    for (int convention = 0; ok && convention < CV_PART_CONVENTIONS; convention++) {
        cv_names rests = {0};
        ok = join_by_convention(list, convention, &rests, err);
        cv_names_free(&rests);
    }
    return ok;
}

/* Tables */

bool cv_is_of_a_table(const cv_array_summary *array)
{
    return cv_equal(array->format, "CSV") || cv_equal(array->format, "Parquet");
}

bool cv_is_a_column(const cv_array_summary *array)
{
    return cv_is_of_a_table(array) && array->is_read && array->key && array->shape.ndim == 1;
}

static bool has_few_values(const cv_array_summary *column)
{
    int different = column->is_text ? column->text_count : column->number_count;
    return (column->is_text || column->numbers) && 2 * different <= column->shape.dim[0];
}

/* A name counts most. Failing one, it is the last column of texts that repeat, or the very last if it has classes. */
static int find_target_column(const cv_summaries *list, bool of_targets)
{
    int found = -1;
    int best = 0;
    for (int i = 0; i < list->count; i++) {
        const cv_array_summary *array = &list->arrays[i];
        if (array->is_of_targets != of_targets || array->is_part || !cv_is_a_column(array))
            continue;

        bool is_last = i + 1 == list->count || list->arrays[i + 1].is_of_targets != of_targets;
        bool has_classes = has_few_values(array) && !cv_sounds_like_a_group(array->key);
        int score = 2 * cv_sounds_like_y(array->key) + (has_classes && (array->is_text || is_last));
        if (score > 0 && score >= best) {
            best = score;
            found = i;
        }
    }
    return found;
}

static bool is_a_feature(const cv_array_summary *array, bool of_targets)
{
    if (array->is_of_targets != of_targets || !is_free_and_numeric(array) || !cv_is_a_column(array))
        return false;
    if (!of_targets && cv_sounds_like_a_label(array->key))
        return false;
    return !cv_sounds_like_an_index(array->key) && !(cv_sounds_like_a_group(array->key) && has_few_values(array));
}

static bool stack_column(cv_array_summary *stacked, cv_array_summary *column, cv_arena *arena, cv_error *err)
{
    if (stacked->parts.count == 0) {
        stacked->path = column->path;
        stacked->format = column->format;
        stacked->shape = (cv_shape){.ndim = 2, .dim = {column->shape.dim[0]}};
    }
    stacked->shape.dim[1]++;
    stacked->is_complex = stacked->is_complex || column->is_complex;
    column->is_part = true;

    if (column->parts.count == 0)
        return add_key(&stacked->parts, column->key, arena, err);
    if (!add_key(&stacked->parts, column->parts.items[0], arena, err))
        return false;
    return add_key(&stacked->imaginary_parts, column->imaginary_parts.items[0], arena, err);
}

/* Where there are pairs of I and Q, those are the signal, and the other columns are taken for remarks on it. */
static bool stack_columns(cv_summaries *list, bool of_targets, int left_out, cv_error *err)
{
    int features = 0;
    int pairs = 0;
    for (int i = 0; i < list->count; i++) {
        if (i != left_out && is_a_feature(&list->arrays[i], of_targets)) {
            features++;
            pairs += list->arrays[i].parts.count;
        }
    }
    if ((pairs > 0 ? pairs : features) < 2)
        return true;

    cv_array_summary stacked = {.is_of_targets = of_targets, .key = of_targets ? "y" : "x", .is_read = true};
    for (int i = 0; i < list->count; i++) {
        cv_array_summary *column = &list->arrays[i];
        bool is_taken = i != left_out && is_a_feature(column, of_targets) && (pairs == 0 || column->parts.count > 0);
        if (is_taken && !stack_column(&stacked, column, list->arena, err))
            return false;
    }

    cv_array_summary *added = cv_summaries_append(list, err);
    if (added)
        *added = stacked;
    return added != NULL;
}

static bool stack_data(cv_summaries *list, bool has_file_of_targets, cv_error *err)
{
    int target = find_target_column(list, false);
    if (has_file_of_targets && target >= 0 && !cv_sounds_like_y(list->arrays[target].key))
        target = -1;
    return stack_columns(list, false, target, err);
}

/* Several columns of values are one target, but a column of classes stands alone. */
static bool stack_targets(cv_summaries *list, cv_error *err)
{
    int target = find_target_column(list, true);
    if (target >= 0 && (list->arrays[target].is_text || list->arrays[target].numbers))
        return true;
    return stack_columns(list, true, -1, err);
}

bool cv_combine_columns(cv_summaries *list, bool in_data_too, cv_error *err)
{
    bool has_file_of_targets = false;
    for (int i = 0; i < list->count; i++)
        has_file_of_targets = has_file_of_targets || list->arrays[i].is_of_targets;

    if (in_data_too && !stack_data(list, has_file_of_targets, err))
        return false;
    return stack_targets(list, err);
}
