/* From a sample to its row, and from there to its file or its generator. */
#include "data/split/reader.h"

#include "base/common.h"
#include "base/memory.h"
#include "base/search.h"
#include "data/source/box.h"
#include "data/split/generate.h"
#include "data/split/labels.h"

#include <inttypes.h>
#include <stdlib.h>

/* A file numbers its texts in its own way. This turns those numbers into the source's. */
static bool renumber_texts(const cv_source *source, const cv_cutter *cutter, float *values, cv_error *err)
{
    const cv_array *array = cutter->array;
    for (int64_t i = 0; i < cutter->floats; i++) {
        const char *text = array->texts.items[(int)values[i]];
        if (!cv_source_find_text(source, text, array->path, &values[i], err))
            return false;
    }
    return true;
}

/* The source whose values the losses get as their target. */
static int target_source(const cv_split *split)
{
    return split->target_is_input ? CV_X : CV_Y;
}

/* A window moves on into the next one's place only if that is the split's too, and so never into another split. */
static double offset_of_window(const cv_split *split, int64_t row)
{
    const cv_source *x = &split->sources[CV_X];
    int64_t stretch = cv_last_at_most(x->stretch_rows, x->stretch_count, row);
    int64_t stretch_end = stretch + 1 < x->stretch_count ? x->stretch_rows[stretch + 1] : x->first_rows[x->file_count];

    if (row + 1 < stretch_end && !cv_split_has_row(split, row + 1))
        return 0;
    return cv_random_uniform(&split->offsets, stretch);
}

bool cv_reader_read_source(cv_reader *reader, int index, int64_t row, float *place, cv_error *err)
{
    const cv_split *split = reader->split;
    const cv_source *source = &split->sources[index];
    int64_t own_row = cv_split_source_row(split, index, row);
    if (source->file_values) {
        *place = source->file_values[own_row];
        return true;
    }

    int file = cv_source_file_holding(source, own_row);
    int64_t row_in_file = own_row - source->first_rows[file];
    cv_cutter *cutter = cv_open_files_get(&reader->files, source, index, file, reader->access, err);
    if (!cutter)
        return false;

    cutter->offset = split->is_shifted ? offset_of_window(split, row) : 0;
    if (!cv_cutter_read_finite(cutter, row_in_file, 1, place, err))
        return false;
    if (cutter->is_text && !renumber_texts(source, cutter, place, err))
        return false;

    cv_targets y = {.values = place, .floats = cutter->floats, .where = cutter->array->path, .row = row_in_file};
    return index != target_source(split) || cv_targets_check(split, &y, err);
}

bool cv_reader_read(cv_reader *reader, int64_t sample, float *const places[CV_MAX_SOURCES], cv_error *err)
{
    const cv_split *split = reader->split;
    int64_t row = cv_split_row(split, sample);
    if (split->generator) {
        cv_split_generate(split, row, places);
        cv_targets y = {
            .values = places[CV_Y],
            .floats = split->sources[CV_Y].floats,
            .where = split->generator->kind.name,
            .row = row,
        };
        return cv_targets_check(split, &y, err);
    }

    for (int index = 0; index < CV_MAX_SOURCES; index++) {
        bool is_skipped = !places[index] || split->skipped_sources >> index & 1;
        if (!split->sources[index].exists || is_skipped)
            continue;
        if (!cv_reader_read_source(reader, index, row, places[index], err))
            return false;
    }
    return true;
}

void cv_reader_close(cv_reader *reader)
{
    cv_open_files_close(&reader->files);
}

static bool read_all_labels(const cv_split *split, cv_error *err)
{
    float *labels = cv_alloc(split->sources[CV_Y].floats, sizeof(float), err);
    if (!labels)
        return false;

    bool ok = true;
    cv_reader reader = {.split = split, .access = CV_READ_IN_ORDER};
    float *places[CV_MAX_SOURCES] = {[CV_Y] = labels};
    for (int64_t sample = 0; ok && sample < split->samples; sample++)
        ok = cv_reader_read(&reader, sample, places, err);

    cv_reader_close(&reader);
    free(labels);
    return ok;
}

bool cv_split_check_labels(const cv_split *split, cv_error *err)
{
    enum { MOST_SAMPLES = 1 << 18 };
    const cv_source *y = &split->sources[CV_Y];
    if (split->expected.kind == CV_ANY_TARGETS || split->generator || !y->exists)
        return true;

    if (y->text_count > split->expected.classes)
        return cv_yaml_refuse(split->spec, err,
                              "the labels name %d classes, from '%s' to '%s', but the model scores %" PRId64,
                              y->text_count, y->texts[0], y->texts[y->text_count - 1], split->expected.classes);

    if (y->file_values || split->samples > cv_min(MOST_SAMPLES, CV_SMALL_SOURCE_FLOATS / y->floats))
        return true;
    return read_all_labels(split, err);
}
