/* One sample at a time, from its file or its generator, with its labels checked. */
#include "data/internal.h"
#include "math/random.h"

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

bool cv_source_find_text(const cv_source *source, const char *text, const char *path, float *place, cv_error *err)
{
    const char **found = bsearch(&text, source->texts, source->text_count, sizeof(char *), cv_compare_texts);
    if (found) {
        *place = (float)(found - source->texts);
        return true;
    }
    cv_spelling spelling = {.word = text};
    for (int i = 0; i < source->text_count; i++)
        cv_spelling_offer(&spelling, source->texts[i]);
    return cv_refuse(err, "%s has the label '%s', which is none of the training split's classes: %s", path, text,
                     spelling.choices);
}

static bool check_one_hot(const cv_split *split, const float *y, const char *where, int64_t row, cv_error *err)
{
    int64_t pixels = split->sources[CV_Y].floats / split->classes;
    for (int64_t pixel = 0; pixel < pixels; pixel++) {
        double sum = 0;
        for (int64_t k = 0; k < split->classes; k++)
            sum += y[k * pixels + pixel] < 0 ? INFINITY : y[k * pixels + pixel];
        if (fabs(sum - 1) > 1e-2)
            return cv_refuse(err,
                             "%s: row %" PRId64 " has a value for each of the %" PRId64
                             " classes, but is not one-hot: they must be 0 or more and add up to 1",
                             where, row, split->classes);
    }
    return true;
}

static bool check_labels(const cv_split *split, const float *y, const char *where, int64_t row, cv_error *err)
{
    if (split->is_one_hot)
        return check_one_hot(split, y, where, row, err);
    for (int64_t i = 0; split->classes && i < split->sources[CV_Y].floats; i++) {
        if (y[i] == (float)split->ignored_label || (y[i] >= 0 && y[i] < (float)split->classes && y[i] == floorf(y[i])))
            continue;
        return cv_refuse(err,
                         "%s: row %" PRId64 " has the label %.9g, but the model scores %" PRId64
                         " classes, numbered 0 to %" PRId64 "%s",
                         where, row, y[i], split->classes, split->classes - 1,
                         y[i] == (float)split->classes && !split->task
                             ? "; for labels counted from 1, give y `label_offset: 1`"
                             : "");
    }
    return true;
}

bool cv_reader_read_source(cv_reader *reader, int index, int64_t row, float *place, cv_error *err)
{
    const cv_source *source = &reader->split->sources[index], *x = &reader->split->sources[CV_X];
    if (source->is_per_file)
        row = cv_last_at_most(x->first_rows, x->file_count, row);
    if (source->by_file) {
        *place = source->by_file[row];
        return true;
    }
    int file = (int)cv_last_at_most(source->first_rows, source->file_count, row);
    int64_t within = row - source->first_rows[file];
    cv_cutter *c = cv_reader_open_file(reader, index, file, err);
    if (!c || !cv_cutter_read(c, within, 1, place, err) || !cv_cutter_check(c, within, 1, place, err))
        return false;
    for (int64_t i = 0; c->is_text && i < c->floats; i++)
        if (!cv_source_find_text(source, c->array->texts.items[(int)place[i]], c->array->path, &place[i], err))
            return false;
    return index != CV_Y || check_labels(reader->split, place, c->array->path, within, err);
}

static void generate(const cv_split *split, int64_t row, float *const places[CV_MAX_SOURCES])
{
    if (!split->drawn_rows) {
        cv_random key = {.seed = cv_yaml_int(split->task_args, "seed"), .purpose = CV_RANDOM_SYNTHETIC, .sample = row};
        split->task->generate(split->task_args, split->sources, &key, places);
        return;
    }

    for (int i = 0; i < CV_MAX_SOURCES; i++) {
        int64_t floats = split->sources[i].floats;
        if (floats)
            memcpy(places[i], split->drawn[i] + row % split->drawn_rows * floats, floats * sizeof(float));
    }
}

bool cv_split_draw_beforehand(cv_split *split, cv_arena *arena, cv_error *err)
{
    enum { MOST_FLOATS = 8 << 20 };
    if (!split->task)
        return true;

    int64_t floats = 0;
    for (int i = 0; i < CV_MAX_SOURCES; i++)
        floats += split->sources[i].floats;
    int64_t rows = cv_min(cv_yaml_int(split->task_args, "samples"), cv_ceil_div(MOST_FLOATS, cv_max(floats, 1)));

    float *places[CV_MAX_SOURCES];
    for (int i = 0; i < CV_MAX_SOURCES; i++) {
        split->drawn[i] = places[i] = cv_arena_alloc(arena, rows, split->sources[i].floats * sizeof(float), err);
        if (!places[i])
            return false;
    }

    for (int64_t row = 0; row < rows; row++) {
        generate(split, row, places);
        for (int i = 0; i < CV_MAX_SOURCES; i++)
            places[i] += split->sources[i].floats;
    }
    split->drawn_rows = rows;
    return true;
}

/* Of files, it skips a source whose place is NULL. */
bool cv_reader_read(cv_reader *reader, int64_t sample, float *const places[CV_MAX_SOURCES], cv_error *err)
{
    const cv_split *split = reader->split;
    int64_t row = cv_split_row(split, sample);
    if (split->task) {
        generate(split, row, places);
        return check_labels(split, places[CV_Y], split->task->kind.name, row, err);
    }
    for (int index = 0; index < CV_MAX_SOURCES; index++)
        if (split->sources[index].exists && places[index] &&
            !cv_reader_read_source(reader, index, row, places[index], err))
            return false;
    return true;
}

bool cv_split_check_labels(const cv_split *split, cv_error *err)
{
    enum { MOST_SAMPLES = 1 << 18 };
    const cv_source *y = &split->sources[CV_Y];
    int64_t floats = y->floats;
    if (split->classes && y->text_count > split->classes)
        return cv_yaml_refuse(split->spec, err,
                              "the labels name %d classes, from '%s' to '%s', but the model scores %" PRId64,
                              y->text_count, y->texts[0], y->texts[y->text_count - 1], split->classes);
    if (!split->classes || split->task || split->samples > cv_min(MOST_SAMPLES, CV_SMALL_SOURCE / floats))
        return true;
    cv_reader reader = {.split = split, .access = CV_READ_IN_ORDER};
    float *places[CV_MAX_SOURCES] = {[CV_Y] = cv_alloc(floats, sizeof(float), err)};
    bool ok = places[CV_Y] != NULL;
    for (int64_t sample = 0; ok && sample < split->samples; sample++)
        ok = cv_reader_read(&reader, sample, places, err);
    free(places[CV_Y]);
    cv_reader_close(&reader);
    return ok;
}
