/* One sample at a time, from its file or its generator, with its labels checked. */
#include "data/internal.h"

#include <math.h>

int64_t cv_last_at_most(const int64_t *list, int64_t count, int64_t value)
{
    int64_t low = -1, high = count;
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        *(list[middle] <= value ? &low : &high) = middle;
    }
    return low;
}

/* A stream needs one file at a time. */
static cv_array *open_file(cv_reader *reader, cv_side side, int file, cv_error *err)
{
    const cv_source *source = &reader->split->sources[side];
    int slot = reader->access == CV_READ_IN_ORDER ? 0 : file % CV_OPEN_FILES;
    cv_array **array = &reader->open[side][slot].array;
    if (*array && reader->open[side][slot].file == file) return *array;
    cv_array_close(*array);
    reader->open[side][slot].file = file;
    *array = cv_array_open(source->paths[file], source->key, reader->access, err);
    if (*array && ((*array)->rows != source->first_rows[file + 1] - source->first_rows[file] ||
                   !cv_shape_equal((*array)->shape, source->shape) || (*array)->is_complex != source->is_complex)) {
        cv_refuse(err, "%s has changed since the run began", source->paths[file]);
        cv_array_close(*array);
        *array = NULL;
    }
    return *array;
}

static bool check_labels(const cv_split *split, const float *y, const char *where, int64_t row, cv_error *err)
{
    for (int64_t i = 0; split->classes && i < split->sources[CV_Y].floats; i++) {
        if (y[i] == (float)split->ignored_label || (y[i] >= 0 && y[i] < (float)split->classes && y[i] == floorf(y[i])))
            continue;
        return cv_refuse(err,
                         "%s: row %" PRId64 " has the label %.9g, but the model scores %" PRId64
                         " classes, numbered 0 to %" PRId64,
                         where, row, y[i], split->classes, split->classes - 1);
    }
    return true;
}

bool cv_reader_read(cv_reader *reader, int64_t sample, float *const places[CV_SIDES], cv_error *err)
{
    const cv_split *split = reader->split;
    int64_t row = split->rows ? split->rows[sample] : sample;
    if (split->task) {
        cv_random key = {.seed = cv_node_int(split->task_args, "seed"), .purpose = CV_RANDOM_SYNTHETIC, .sample = row};
        split->task->generate(split->task_args, split->sources, &key, places[CV_X], places[CV_Y]);
        return check_labels(split, places[CV_Y], split->task->kind.name, row, err);
    }
    for (int side = 0; side < CV_SIDES; side++) {
        const cv_source *source = &split->sources[side];
        if (!source->exists || !places[side]) continue;
        int file = (int)cv_last_at_most(source->first_rows, source->file_count, row);
        int64_t within = row - source->first_rows[file];
        cv_array *array = open_file(reader, side, file, err);
        if (!array || !cv_array_read(array, within, 1, places[side], err)) return false;
        if (side == CV_Y && !check_labels(split, places[side], array->path, within, err)) return false;
    }
    return true;
}

void cv_reader_close(cv_reader *reader)
{
    for (int side = 0; side < CV_SIDES; side++)
        for (int slot = 0; slot < CV_OPEN_FILES; slot++) cv_array_close(reader->open[side][slot].array);
}

bool cv_split_check_labels(const cv_split *split, cv_error *err)
{
    enum { MOST_SAMPLES = 1 << 18 };
    int64_t floats = split->sources[CV_Y].floats;
    if (!split->classes || split->task || split->samples > cv_min(MOST_SAMPLES, CV_SMALL_SOURCE / floats)) return true;
    cv_reader reader = {.split = split, .access = CV_READ_IN_ORDER};
    float *places[CV_SIDES] = {[CV_Y] = cv_alloc(floats, sizeof(float), err)};
    bool ok = places[CV_Y] != NULL;
    for (int64_t sample = 0; ok && sample < split->samples; sample++) ok = cv_reader_read(&reader, sample, places, err);
    free(places[CV_Y]);
    cv_reader_close(&reader);
    return ok;
}
