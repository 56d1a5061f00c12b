/* From the spec and the catalogue to splits. */
#include "data/internal.h"

#include <math.h>

static const char **strings_of(const json_t *list, int *count, cv_arena *arena, cv_error *err)
{
    *count = (int)json_array_size(list);
    const char **strings = cv_arena_alloc(arena, *count, sizeof(char *), err);
    for (int i = 0; strings && i < *count; i++)
        strings[i] = json_string_value(json_array_get(list, i));
    return strings;
}

static bool open_source(cv_source *source, const json_t *entry, const json_t *classes, cv_arena *arena, cv_error *err)
{
    const json_t *rows = json_object_get(entry, "rows"), *shape = json_object_get(entry, "shape"),
                 *texts = json_object_get(entry, "texts");
    source->exists = true;
    source->width = json_integer_value(json_object_get(entry, "width"));
    source->is_complex = json_is_true(json_object_get(entry, "complex"));
    source->is_per_file = json_is_true(json_object_get(entry, "per_file"));
    source->was_streamed = json_is_true(json_object_get(entry, "streamed"));
    source->shape.ndim = (int)json_array_size(shape);
    for (int i = 0; i < source->shape.ndim; i++)
        source->shape.dim[i] = json_integer_value(json_array_get(shape, i));
    source->paths = strings_of(json_object_get(entry, "paths"), &source->file_count, arena, err);
    source->texts = strings_of(classes && json_array_size(texts) ? classes : texts, &source->text_count, arena, err);
    source->first_rows = cv_arena_alloc(arena, source->file_count + 1, sizeof(int64_t), err);
    source->versions = cv_arena_alloc(arena, source->file_count, sizeof(uint64_t), err);
    if (!source->paths || !source->texts || !source->first_rows || !source->versions)
        return false;

    for (int i = 0; i < source->file_count; i++) {
        source->first_rows[i + 1] = source->first_rows[i] + json_integer_value(json_array_get(rows, i));
        source->versions[i] = json_integer_value(json_array_get(json_object_get(entry, "versions"), i));
    }
    return true;
}

/* Files are named by what follows the folders that they all share. */
static bool name_files(cv_source *source, const cv_source *x, cv_arena *arena, cv_error *err)
{
    size_t shared = cv_path_name(x->paths[0]) - x->paths[0];
    for (int i = 1; i < x->file_count; i++)
        while (shared && (strncmp(x->paths[i], x->paths[0], shared) != 0 || x->paths[0][shared - 1] != '/'))
            shared--;
    source->text_count = x->file_count;
    source->texts = cv_arena_alloc(arena, x->file_count, sizeof(char *), err);
    for (int i = 0; source->texts && i < x->file_count; i++)
        source->texts[i] = x->paths[i] + shared;
    return source->texts != NULL;
}

/* `folder` or `file`. */
static bool follow_paths(cv_source *source, const cv_source *x, bool by_folder, cv_arena *arena, cv_error *err)
{
    float *values = cv_arena_alloc(arena, x->file_count, sizeof(float), err);
    source->exists = source->is_per_file = true;
    source->by_file = values;
    for (int i = 0; values && i < x->file_count; i++) {
        values[i] = (float)i;
        if (by_folder && !cv_source_find_text(source, cv_folder_of(x->paths[i]).text, x->paths[i], &values[i], err))
            return false;
    }
    return values && (by_folder || name_files(source, x, arena, err));
}

static bool keep_labelled_pixels(cv_split *split, cv_arena *arena, cv_error *err)
{
    const cv_source *y = &split->sources[CV_Y];
    if (y->floats != 1 || y->text_count)
        return cv_yaml_refuse(split->spec, err, "patches need a y with one number for each pixel, not %s",
                              cv_shape_text(y->shape).text);
    cv_reader reader = {.split = split, .access = CV_READ_IN_ORDER};
    int64_t *rows = NULL, count = 0;
    bool ok = true;
    for (int64_t row = 0; ok && row < split->samples; row++) {
        float label = 0;
        ok = cv_reader_read_source(&reader, CV_Y, row, &label, err);
        if (!ok || label == -y->cut.label_offset)
            continue;
        rows = cv_arena_grow(arena, rows, count, sizeof *rows, err);
        ok = rows != NULL;
        if (ok)
            rows[count++] = row;
    }
    cv_reader_close(&reader);
    split->rows = rows;
    split->samples = count;
    return ok && (count || cv_yaml_refuse(split->spec, err, "%s labels no pixel: it is 0 everywhere", y->paths[0]));
}

static int compare_floats(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* `values` has the group of each sample, and as much room again. */
static bool number_groups(cv_split *split, float *values, cv_arena *arena, cv_error *err)
{
    const cv_source *source = &split->sources[CV_GROUP], *x = &split->sources[CV_X];
    float *sorted = memcpy(values + split->samples, values, split->samples * sizeof(float));
    qsort(sorted, split->samples, sizeof(float), compare_floats);
    int count = 0;
    for (int64_t i = 0; i < split->samples; i++)
        if (!count || sorted[i] != sorted[count - 1])
            sorted[count++] = sorted[i];
    if (fmaxf(-sorted[0], sorted[count - 1]) >= 1 << 24)
        return cv_refuse(
            err, "%s: groups that are numbered from 2^24 up cannot be told apart as float32; store them as text",
            source->paths[0]);
    int *groups = cv_arena_alloc(arena, x->first_rows[x->file_count], sizeof(int), err);
    const char **names = cv_arena_alloc(arena, count, sizeof(char *), err);
    for (int i = 0; groups && names && i < count; i++) {
        names[i] = source->text_count
                       ? source->texts[(int)sorted[i]]
                       : cv_arena_format(arena, err, sorted[i] == floorf(sorted[i]) ? "%.0f" : "%.7g", sorted[i] + 0.0);
        if (!names[i])
            return false;
    }
    for (int64_t i = 0; groups && i < split->samples; i++)
        groups[cv_split_row(split, i)] =
            (int)((float *)bsearch(&values[i], sorted, count, sizeof(float), compare_floats) - sorted);
    split->groups = groups;
    split->group_names = names;
    split->group_count = count;
    return groups && names;
}

static bool read_groups(cv_split *split, cv_arena *arena, cv_error *err)
{
    const cv_source *source = &split->sources[CV_GROUP];
    if (source->floats != 1)
        return cv_yaml_refuse(cv_yaml_get(split->spec, "group"), err,
                              "a sample's group is one real number or one text, not %s %s",
                              source->is_complex ? "complex" : "real", cv_shape_text(source->shape).text);
    cv_reader reader = {.split = split, .access = CV_READ_IN_ORDER};
    float *values = cv_alloc(2 * split->samples, sizeof(float), err);
    bool ok = values != NULL;
    for (int64_t i = 0; ok && i < split->samples; i++)
        ok = cv_reader_read_source(&reader, CV_GROUP, cv_split_row(split, i), &values[i], err);
    cv_reader_close(&reader);
    ok = ok && number_groups(split, values, arena, err);
    free(values);
    return ok;
}

static bool open_sources(cv_split *split, const json_t *entry, const json_t *classes, cv_arena *arena, cv_error *err)
{
    const cv_source *x = &split->sources[CV_X];
    for (int index = 0; index <= CV_GROUP; index++) {
        cv_source *source = &split->sources[index];
        const cv_yaml *written = cv_split_source(split->spec, index, &source->name);
        const json_t *described = json_array_get(json_object_get(entry, "sources"), index);
        if (json_is_object(described) && !open_source(source, described, index == CV_Y ? classes : NULL, arena, err))
            return false;
        if (source->file_count)
            source->cut =
                cv_split_cut(split->spec, index, (cv_reading)json_integer_value(json_object_get(described, "reading")));
        bool by_folder = written && cv_equal(written->text, "folder");
        if ((by_folder || (written && cv_equal(written->text, "file"))) &&
            !follow_paths(source, x, by_folder, arena, err))
            return false;
    }
    split->target_is_input = cv_yaml_is(split->spec, "y", "input");
    split->samples = x->first_rows[x->file_count];
    return true;
}

static bool open_whole(cv_split *split, const json_t *catalogue, cv_arena *arena, cv_error *err)
{
    const json_t *entry = json_object_get(catalogue, split->name);
    split->fingerprint = json_string_value(json_object_get(entry, "fingerprint"));
    if (cv_yaml_get(split->spec, "task")) {
        split->task = (const cv_task_def *)cv_registry_find(&cv_tasks, cv_yaml_text(split->spec, "task"));
        split->task_args = split->spec;
        split->samples = cv_yaml_int(split->spec, "samples");
    }
    if (split->task ? !split->task->describe(split->spec, split->sources, err)
                    : !open_sources(split, entry, json_object_get(catalogue, "classes"), arena, err))
        return false;
    for (cv_source *source = split->sources; source <= split->sources + CV_GROUP; source++)
        source->floats = source->exists ? cv_shape_count(source->shape) * (source->is_complex ? 2 : 1) : 0;
    return (split->sources[CV_Y].cut.way != CV_BY_PIXEL || keep_labelled_pixels(split, arena, err)) &&
           (!split->sources[CV_GROUP].exists || read_groups(split, arena, err));
}

/* The test split leaves first, so that adding a validation split does not move it. */
bool cv_data_open(cv_split splits[CV_SPLIT_COUNT], const cv_yaml *data, const json_t *catalogue, cv_arena *arena,
                  cv_error *err)
{
    for (int id = 0; id < CV_SPLIT_COUNT; id++)
        splits[id] = (cv_split){.spec = cv_yaml_get(data, cv_split_names[id])};
    for (int id = 0; id < CV_SPLIT_COUNT; id++) {
        if (!json_object_get(catalogue, cv_split_names[id]))
            continue;
        splits[id].name = cv_split_names[id];
        if (!open_whole(&splits[id], catalogue, arena, err))
            return false;
        int64_t total = splits[id].samples;
        for (int part = CV_SPLIT_COUNT - 1; part >= 0; part--) {
            if (!cv_yaml_is(splits[part].spec, "from", cv_split_names[id]))
                continue;
            splits[part].name = cv_split_names[part];
            if (!cv_split_hold_out(&splits[part], &splits[id], total, arena, err))
                return false;
        }
    }
    return true;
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

    for (int64_t i = 0; i < split->samples; i++)
        grouping->first[split->groups[cv_split_row(split, i)] + 1]++;
    for (int group = 0; group < split->group_count; group++)
        grouping->first[group + 1] += grouping->first[group];

    for (int64_t i = 0; i < split->samples; i++) {
        int64_t row = cv_split_row(split, i);
        int group = split->groups[row];
        if (!placed[group])
            grouping->order[grouping->count++] = group;
        if (group != grouping->order[grouping->count - 1])
            grouping->are_runs = false;
        grouping->rows[grouping->first[group] + placed[group]++] = row;
    }
    return true;
}
