/* Writing and reading an entry, which looks like this:
 *
 *   {"shape": [1, 128], "complex": true, "width": 0, "streamed": false, "texts": [],
 *    "paths": ["/data/a.npy", "/data/b.npy"], "rows": [500, 320], "versions": [8127..., -4402...]} */
#include "data/source/entry.h"

#include "data/source/search.h"

#include <stdlib.h>

static json_t *sorted_texts(cv_names *texts)
{
    if (texts->count > 0)
        qsort(texts->items, texts->count, sizeof(char *), cv_compare_texts);

    json_t *list = json_array();
    for (int i = 0; i < texts->count; i++) {
        if (json_array_append_new(list, json_string(texts->items[i])) != 0) {
            json_decref(list);
            return NULL;
        }
    }
    return list;
}

json_t *cv_source_entry_create(cv_survey *survey)
{
    json_t *shape = json_array();
    for (int i = 0; i < survey->shape.ndim; i++)
        json_array_append_new(shape, json_integer(survey->shape.dim[i]));

    json_t *paths = json_array();
    json_t *rows = json_array();
    json_t *versions = json_array();
    int failures = 0;
    for (size_t i = 0; i < survey->file_count; i++) {
        const cv_surveyed_file *file = &survey->files[i];
        failures += json_array_append_new(paths, json_string(file->path)) != 0;
        failures += json_array_append_new(rows, json_integer(file->rows)) != 0;
        failures += json_array_append_new(versions, json_integer((json_int_t)file->version)) != 0;
    }

    /* clang-format off */
    json_t *entry = json_pack("{s:o, s:b, s:I, s:b, s:o, s:o, s:o, s:o}",
                              "shape", shape,
                              "complex", survey->is_complex,
                              "width", (json_int_t)survey->width,
                              "streamed", survey->access == CV_READ_IN_ORDER,
                              "texts", sorted_texts(&survey->texts),
                              "paths", paths,
                              "rows", rows,
                              "versions", versions);
    /* clang-format on */
    if (failures > 0) {
        json_decref(entry);
        return NULL;
    }
    return entry;
}

json_t *cv_source_entry_texts(const json_t *entry)
{
    json_t *texts = json_object_get(entry, "texts");
    return json_array_size(texts) > 0 ? texts : NULL;
}

static int64_t integer_at(const json_t *list, int index)
{
    return json_integer_value(json_array_get(list, index));
}

static const char **strings_of(const json_t *list, cv_arena *arena, cv_error *err)
{
    const char **strings = cv_arena_alloc(arena, json_array_size(list), sizeof(char *), err);
    if (!strings)
        return NULL;

    for (size_t i = 0; i < json_array_size(list); i++)
        strings[i] = json_string_value(json_array_get(list, i));
    return strings;
}

static bool read_files(const json_t *entry, cv_source *source, cv_arena *arena, cv_error *err)
{
    const json_t *paths = json_object_get(entry, "paths");
    const json_t *rows = json_object_get(entry, "rows");
    const json_t *versions = json_object_get(entry, "versions");

    source->file_count = (int)json_array_size(paths);
    source->paths = strings_of(paths, arena, err);
    source->first_rows = cv_arena_alloc(arena, source->file_count + 1, sizeof(int64_t), err);
    source->versions = cv_arena_alloc(arena, source->file_count, sizeof(uint64_t), err);
    if (!source->paths || !source->first_rows || !source->versions)
        return false;

    for (int i = 0; i < source->file_count; i++) {
        source->first_rows[i + 1] = source->first_rows[i] + integer_at(rows, i);
        source->versions[i] = integer_at(versions, i);
    }
    return true;
}

bool cv_source_entry_read(const json_t *entry, const json_t *classes, cv_source *source, cv_arena *arena, cv_error *err)
{
    source->exists = true;
    source->is_complex = json_is_true(json_object_get(entry, "complex"));
    source->width = json_integer_value(json_object_get(entry, "width"));
    source->was_streamed = json_is_true(json_object_get(entry, "streamed"));

    const json_t *shape = json_object_get(entry, "shape");
    source->shape.ndim = (int)json_array_size(shape);
    for (int i = 0; i < source->shape.ndim; i++)
        source->shape.dim[i] = integer_at(shape, i);

    const json_t *texts = cv_source_entry_texts(entry);
    if (texts && classes)
        texts = classes;
    source->text_count = (int)json_array_size(texts);
    source->texts = strings_of(texts, arena, err);
    if (!source->texts)
        return false;

    return read_files(entry, source, arena, err);
}
