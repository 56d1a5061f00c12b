/* Opening a split: its sources, then which rows are samples, then their groups, and last the splits that leave it. */
#include "data/open.h"

#include "base/os/file.h"
#include "data/catalogue/catalogue.h"
#include "data/hold_out/hold_out.h"
#include "data/source/entry.h"
#include "data/split/groups.h"
#include "data/split/reader.h"
#include "data/split/reading.h"
#include "data/split/signatures.h"

#include <string.h>

/* Makes room for one value for each of x's files. */
static float *make_per_file(cv_source *source, const cv_source *x, cv_arena *arena, cv_error *err)
{
    float *values = cv_arena_alloc(arena, x->file_count, sizeof(float), err);
    source->exists = true;
    source->pairing = CV_PAIRED_BY_FILE;
    source->file_values = values;
    return values;
}

/* The source has the folders' names as its texts already. */
static bool follow_folder_names(cv_source *source, const cv_source *x, cv_arena *arena, cv_error *err)
{
    float *values = make_per_file(source, x, arena, err);
    if (!values)
        return false;

    for (int i = 0; i < x->file_count; i++) {
        cv_short_text folder = cv_folder_of(x->paths[i]);
        if (!cv_source_find_text(source, folder.text, x->paths[i], &values[i], err))
            return false;
    }
    return true;
}

/* The length of the folders that all the paths start with, with the last slash. */
static size_t shared_folder_length(const char *const *paths, int count)
{
    const char *first = paths[0];
    size_t length = cv_path_name(first) - first;
    for (int i = 1; i < count; i++) {
        while (length > 0 && (first[length - 1] != '/' || strncmp(paths[i], first, length) != 0))
            length--;
    }
    return length;
}

/* Files are named by what follows the folders that they all share. */
static bool follow_file_names(cv_source *source, const cv_source *x, cv_arena *arena, cv_error *err)
{
    float *values = make_per_file(source, x, arena, err);
    source->texts = cv_arena_alloc(arena, x->file_count, sizeof(char *), err);
    source->text_count = x->file_count;
    if (!values || !source->texts)
        return false;

    size_t shared = shared_folder_length(x->paths, x->file_count);
    for (int i = 0; i < x->file_count; i++) {
        values[i] = (float)i;
        source->texts[i] = x->paths[i] + shared;
    }
    return true;
}

typedef struct {
    const cv_split_spec *spec;
    cv_split_id id;
    const json_t *catalogue;
    cv_arena *arena;
} opener;

/* x must be open before the others. */
static bool open_source(const opener *with, cv_split *split, int index, cv_error *err)
{
    const cv_source *x = &split->sources[CV_X];
    cv_source *source = &split->sources[index];
    source->name = with->spec->sources[index].name;

    cv_catalogued_source listed = cv_catalogue_source(with->catalogue, with->id, index);
    const json_t *classes = index == CV_Y ? cv_catalogue_classes(with->catalogue) : NULL;
    if (listed.entry && !cv_source_entry_read(listed.entry, classes, source, with->arena, err))
        return false;

    switch (with->spec->sources[index].origin) {
    case CV_FROM_FILES:
    case CV_FROM_ANNOTATIONS:
        source->cut = cv_split_cut(with->spec, index, listed.reading);
        source->pairing = listed.pairing;
        break;
    case CV_FROM_FOLDER_NAME:
        return follow_folder_names(source, x, with->arena, err);
    case CV_FROM_FILE_NAME:
        return follow_file_names(source, x, with->arena, err);
    case CV_FROM_INPUT:
        split->target_is_input = true;
        break;
    case CV_NO_SOURCE:
        break;
    }
    return true;
}

static bool open_sources(const opener *with, cv_split *split, cv_error *err)
{
    for (int index = 0; index <= CV_GROUP; index++) {
        if (!open_source(with, split, index, err))
            return false;
    }

    const cv_source *x = &split->sources[CV_X];
    split->samples = x->first_rows[x->file_count];
    return true;
}

static bool open_generator(const opener *with, cv_split *split, cv_error *err)
{
    split->generator = with->spec->generator;
    split->generator_args = cv_generator_read_args(split->generator, with->spec->node, with->arena, err);
    if (!split->generator_args)
        return false;

    split->samples = split->generator_args->samples;
    return split->generator->describe(split->generator_args, split->sources, err);
}

/* Leaves out the rows whose label is stored as 0, or is under the label_offset. */
static bool select_labelled_rows(cv_split *split, cv_reader *reader, cv_arena *arena, cv_error *err)
{
    const cv_cut *cut = &split->sources[CV_Y].cut;
    int64_t *rows = NULL;
    int64_t count = 0;

    for (int64_t row = 0; row < split->samples; row++) {
        float label = 0;
        if (!cv_reader_read_source(reader, CV_Y, row, &label, err))
            return false;

        bool is_unlabelled = cv_cut_marks_unlabelled(cut) ? label < 0 : label == -cut->label_offset;
        if (is_unlabelled)
            continue;

        rows = cv_arena_grow(arena, rows, count, sizeof *rows, err);
        if (!rows)
            return false;
        rows[count++] = row;
    }

    split->rows = rows;
    split->samples = count;
    return true;
}

static bool drop_unlabelled_pixels(cv_split *split, cv_arena *arena, cv_error *err)
{
    const cv_source *y = &split->sources[CV_Y];
    if (y->floats != 1 || y->text_count > 0)
        return cv_yaml_refuse(split->spec, err, "patches need a y with one number for each pixel, not %s",
                              cv_shape_text(y->shape).text);

    cv_reader reader = {.split = split, .access = CV_READ_IN_ORDER};
    bool is_read = select_labelled_rows(split, &reader, arena, err);
    cv_reader_close(&reader);
    if (!is_read)
        return false;

    if (split->samples == 0)
        return cv_yaml_refuse(split->spec, err, "%s labels no pixel: it is 0 everywhere", y->paths[0]);
    return true;
}

/* With all its samples, before any are held out. */
static bool open_whole(const opener *with, cv_split *split, cv_error *err)
{
    split->name = cv_split_names[with->id];
    split->fingerprint = cv_catalogue_fingerprint(with->catalogue, with->id);

    bool is_open;
    if (with->spec->form == CV_SPLIT_GENERATED)
        is_open = open_generator(with, split, err);
    else
        is_open = open_sources(with, split, err);
    if (!is_open)
        return false;

    for (int index = 0; index <= CV_GROUP; index++) {
        cv_source *source = &split->sources[index];
        if (source->exists)
            source->floats = cv_source_floats(source, source->shape);
    }

    if (split->sources[CV_Y].cut.way == CV_BY_PIXEL && !drop_unlabelled_pixels(split, with->arena, err))
        return false;
    if (split->sources[CV_GROUP].exists && !cv_split_read_groups(split, with->arena, err))
        return false;
    return cv_split_find_signatures(split, with->arena, err);
}

/* The test split leaves first, so that adding a validation split does not move it. */
static bool hold_out_parts(cv_split splits[CV_SPLIT_COUNT], const cv_split_spec specs[CV_SPLIT_COUNT],
                           cv_split_id whole, cv_arena *arena, cv_error *err)
{
    cv_hold_out_history history = {.samples = splits[whole].samples};
    for (int part = CV_SPLIT_COUNT - 1; part >= 0; part--) {
        if (specs[part].form != CV_SPLIT_HELD_OUT || specs[part].hold_out.from != whole)
            continue;

        splits[part].name = cv_split_names[part];
        if (!cv_split_hold_out(&splits[part], &specs[part].hold_out, &splits[whole], &history, arena, err))
            return false;
    }
    return true;
}

bool cv_data_open(cv_split splits[CV_SPLIT_COUNT], const cv_yaml *data, const json_t *catalogue, cv_arena *arena,
                  cv_error *err)
{
    cv_split_spec specs[CV_SPLIT_COUNT];
    cv_split_specs_read(data, specs);
    if (cv_catalogue_covers_edges(catalogue))
        cv_split_specs_cover_edges(specs);
    for (cv_split_id id = 0; id < CV_SPLIT_COUNT; id++)
        splits[id] = (cv_split){.spec = specs[id].node};

    for (cv_split_id id = 0; id < CV_SPLIT_COUNT; id++) {
        bool is_listed = cv_catalogue_fingerprint(catalogue, id) != NULL;
        if (!is_listed)
            continue;

        opener with = {.spec = &specs[id], .id = id, .catalogue = catalogue, .arena = arena};
        if (!open_whole(&with, &splits[id], err))
            return false;
        if (!hold_out_parts(splits, specs, id, arena, err))
            return false;
    }
    return true;
}
