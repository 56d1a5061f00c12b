/* Writing and reading an entry, which looks like this:
 *
 *   {"shapes": [[1, 128]], "complex": true, "streamed": false, "texts": [], "paths": ["/data/a.npy", "/data/b.npy"],
 *    "files": [500, 8127..., 0, 0, 0, 0, 0, 320, -4402..., 0, 0, 0, 0, 0],
 *    "stretch_rows": [], "stretch_starts": [], "recordings": null}
 *
 * "files" has a few numbers for each path, end to end. */
#include "data/source/entry.h"

#include "base/search.h"

#include <stdlib.h>

enum { ROWS, VERSION, SHAPE, LENGTH, WIDTH, COLUMNS, CHANNELS_LAST, NUMBERS_OF_A_FILE };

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

static json_t *list_of(const int64_t *numbers, int64_t count)
{
    json_t *list = json_array();
    for (int64_t i = 0; i < count; i++)
        json_array_append_new(list, json_integer(numbers[i]));
    return list;
}

static void add_file(const cv_surveyed_file *file, json_t *paths, json_t *files)
{
    const int64_t numbers[NUMBERS_OF_A_FILE] = {
        [ROWS] = file->rows,
        [VERSION] = (int64_t)file->version,
        [SHAPE] = file->shape,
        [LENGTH] = file->grid.length,
        [WIDTH] = file->grid.width,
        [COLUMNS] = file->grid.columns,
        [CHANNELS_LAST] = file->grid.has_channels_last,
    };
    json_array_append_new(paths, json_string(file->path));
    for (int i = 0; i < NUMBERS_OF_A_FILE; i++)
        json_array_append_new(files, json_integer(numbers[i]));
}

json_t *cv_source_entry_create(cv_survey *survey)
{
    json_t *shapes = json_array();
    for (int i = 0; i < survey->shape_count; i++)
        json_array_append_new(shapes, list_of(survey->shapes[i].dim, survey->shapes[i].ndim));

    json_t *paths = json_array();
    json_t *files = json_array();
    for (size_t i = 0; i < survey->file_count; i++)
        add_file(&survey->files[i], paths, files);

    /* clang-format off */
    return json_pack("{s:o, s:b, s:b, s:o, s:o, s:o, s:o, s:o, s:o}",
                     "shapes", shapes,
                     "complex", survey->first.is_complex,
                     "streamed", survey->access == CV_READ_IN_ORDER,
                     "recordings", cv_recordings_describe(&survey->first.traits, &survey->cut),
                     "texts", sorted_texts(&survey->texts),
                     "paths", paths,
                     "files", files,
                     "stretch_rows", list_of(survey->stretch_rows, survey->stretch_count),
                     "stretch_starts", list_of(survey->stretch_starts, survey->stretch_count));
    /* clang-format on */
}

json_t *cv_source_entry_texts(const json_t *entry)
{
    json_t *texts = json_object_get(entry, "texts");
    return json_array_size(texts) > 0 ? texts : NULL;
}

static int64_t integer_at(const json_t *list, size_t index)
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

static int64_t *numbers_of(const json_t *list, cv_arena *arena, cv_error *err)
{
    int64_t *numbers = cv_arena_alloc(arena, json_array_size(list), sizeof(int64_t), err);
    if (!numbers)
        return NULL;

    for (size_t i = 0; i < json_array_size(list); i++)
        numbers[i] = integer_at(list, i);
    return numbers;
}

static bool read_files(const json_t *entry, cv_source *source, cv_arena *arena, cv_error *err)
{
    const json_t *paths = json_object_get(entry, "paths");
    const json_t *files = json_object_get(entry, "files");

    source->file_count = (int)json_array_size(paths);
    source->paths = strings_of(paths, arena, err);
    source->first_rows = cv_arena_alloc(arena, source->file_count + 1, sizeof(int64_t), err);
    source->versions = cv_arena_alloc(arena, source->file_count, sizeof(uint64_t), err);
    source->shape_numbers = cv_arena_alloc(arena, source->file_count, sizeof(int64_t), err);
    source->grids = cv_arena_alloc(arena, source->file_count, sizeof(cv_grid), err);
    if (!source->paths || !source->first_rows || !source->versions || !source->shape_numbers || !source->grids)
        return false;

    for (int i = 0; i < source->file_count; i++) {
        size_t at = (size_t)i * NUMBERS_OF_A_FILE;
        source->first_rows[i + 1] = source->first_rows[i] + integer_at(files, at + ROWS);
        source->versions[i] = integer_at(files, at + VERSION);
        source->shape_numbers[i] = integer_at(files, at + SHAPE);
        source->grids[i] = (cv_grid){
            .length = integer_at(files, at + LENGTH),
            .width = integer_at(files, at + WIDTH),
            .columns = integer_at(files, at + COLUMNS),
            .has_channels_last = integer_at(files, at + CHANNELS_LAST),
        };
    }
    return true;
}

static bool read_shapes(const json_t *entry, cv_source *source, cv_arena *arena, cv_error *err)
{
    const json_t *shapes = json_object_get(entry, "shapes");
    source->shape_count = (int)json_array_size(shapes);
    source->shapes = cv_arena_alloc(arena, source->shape_count, sizeof(cv_shape), err);
    if (!source->shapes)
        return false;

    for (int i = 0; i < source->shape_count; i++) {
        const json_t *sizes = json_array_get(shapes, i);
        cv_shape *shape = &source->shapes[i];
        shape->ndim = (int)json_array_size(sizes);
        for (int axis = 0; axis < shape->ndim; axis++)
            shape->dim[axis] = integer_at(sizes, axis);

        if (i == 0 || cv_shape_count(*shape) > cv_shape_count(source->shape))
            source->shape = *shape;
    }
    return true;
}

static bool read_stretches(const json_t *entry, cv_source *source, cv_arena *arena, cv_error *err)
{
    const json_t *rows = json_object_get(entry, "stretch_rows");
    source->stretch_count = (int64_t)json_array_size(rows);
    source->stretch_rows = numbers_of(rows, arena, err);
    source->stretch_starts = numbers_of(json_object_get(entry, "stretch_starts"), arena, err);
    return source->stretch_rows && source->stretch_starts;
}

static bool read_texts(const json_t *entry, const json_t *classes, cv_source *source, cv_arena *arena, cv_error *err)
{
    const json_t *texts = cv_source_entry_texts(entry);
    if (texts && classes)
        texts = classes;

    source->text_count = (int)json_array_size(texts);
    source->texts = strings_of(texts, arena, err);
    return source->texts && cv_source_index_texts(source, arena, err);
}

bool cv_source_entry_read(const json_t *entry, const json_t *classes, cv_source *source, cv_arena *arena, cv_error *err)
{
    source->exists = true;
    source->is_complex = json_is_true(json_object_get(entry, "complex"));
    const json_t *recordings = json_object_get(entry, "recordings");
    source->recordings = json_is_object(recordings) ? recordings : NULL;
    source->was_streamed = json_is_true(json_object_get(entry, "streamed"));

    if (!read_shapes(entry, source, arena, err))
        return false;
    if (!read_texts(entry, classes, source, arena, err))
        return false;
    if (!read_stretches(entry, source, arena, err))
        return false;
    return read_files(entry, source, arena, err);
}
