/* From a sample to its row, and from there to its file or its generator. */
#include "data/split/reader.h"

#include "base/common.h"
#include "base/memory.h"
#include "data/source/box.h"
#include "data/source/search.h"
#include "data/split/generate.h"
#include "data/split/labels.h"

#include <inttypes.h>
#include <stdlib.h>

static int file_holding(const cv_source *source, int64_t row)
{
    return (int)cv_last_at_most(source->first_rows, source->file_count, row);
}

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

bool cv_reader_read_source(cv_reader *reader, int index, int64_t row, float *place, cv_error *err)
{
    const cv_split *split = reader->split;
    const cv_source *source = &split->sources[index];
    if (source->is_per_file)
        row = file_holding(&split->sources[CV_X], row);
    if (source->file_values) {
        *place = source->file_values[row];
        return true;
    }

    int file = file_holding(source, row);
    int64_t row_in_file = row - source->first_rows[file];
    cv_cutter *cutter = cv_open_files_get(&reader->files, source, index, file, reader->access, err);
    if (!cutter)
        return false;
    if (!cv_cutter_read_finite(cutter, row_in_file, 1, place, err))
        return false;

    if (cutter->is_text && !renumber_texts(source, cutter, place, err))
        return false;
    if (index == CV_Y)
        return cv_labels_check(split, place, cutter->array->path, row_in_file, err);
    return true;
}

bool cv_reader_read(cv_reader *reader, int64_t sample, float *const places[CV_MAX_SOURCES], cv_error *err)
{
    const cv_split *split = reader->split;
    int64_t row = cv_split_row(split, sample);
    if (split->generator) {
        cv_split_generate(split, row, places);
        return cv_labels_check(split, places[CV_Y], split->generator->kind.name, row, err);
    }

    for (int index = 0; index < CV_MAX_SOURCES; index++) {
        if (!split->sources[index].exists || !places[index])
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
    if (split->classes == 0 || split->generator)
        return true;

    const cv_source *y = &split->sources[CV_Y];
    if (y->text_count > split->classes)
        return cv_yaml_refuse(split->spec, err,
                              "the labels name %d classes, from '%s' to '%s', but the model scores %" PRId64,
                              y->text_count, y->texts[0], y->texts[y->text_count - 1], split->classes);

    if (split->samples > cv_min(MOST_SAMPLES, CV_SMALL_SOURCE_FLOATS / y->floats))
        return true;
    return read_all_labels(split, err);
}
