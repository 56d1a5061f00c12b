#include "data/guess/summary.h"

#include "base/common.h"
#include "base/log.h"
#include "base/names.h"
#include "base/spelling.h"
#include "formats/formats.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MOST_VALUES_SEEN = 1 << 22 };

/* Of the first column, which holds the keys. */
enum { NARROWEST_KEYS = 4, WIDEST_KEYS = 60 };

/* `numbers` has room for one more than the most classes. */
static void note_number(cv_array_summary *summary, float value)
{
    int low = 0;
    int high = summary->number_count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (summary->numbers[middle] < value)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < summary->number_count && summary->numbers[low] == value)
        return;

    memmove(summary->numbers + low + 1, summary->numbers + low, (summary->number_count - low) * sizeof value);
    summary->numbers[low] = value;
    summary->number_count++;
}

static void note_value(cv_array_summary *summary, float value)
{
    summary->seen++;
    if (!isfinite(value))
        summary->not_finite++;
    if (value != floorf(value))
        summary->is_whole = false;
    summary->least = fminf(summary->least, value);
    summary->most = fmaxf(summary->most, value);

    if (summary->numbers && summary->is_whole)
        note_number(summary, value + 0.0F); /* -0 is 0 */
    if (!summary->is_whole || summary->number_count > CV_MOST_GUESSED_CLASSES)
        summary->numbers = NULL;
}

/* The array's elements go to `count` summaries in turn, and each gets `most` at most. */
static bool note_values(cv_array *array, int64_t most, cv_array_summary *summaries, int count, cv_error *err)
{
    enum { PIECE = 4096 };
    float values[2 * PIECE];
    int64_t total = cv_min(cv_shape_count(array->shape) / count, most) * count;
    for (int64_t first = 0; first < total; first += PIECE) {
        int64_t length = cv_min(PIECE, total - first);
        if (!cv_array_read(array, first, length, values, err))
            return false;

        for (int64_t i = 0; i < length; i++) {
            float value = array->is_complex ? hypotf(values[2 * i], values[2 * i + 1]) : values[i];
            note_value(&summaries[(first + i) % count], value);
        }
    }
    return true;
}

static bool begin_summary(const cv_array *array, cv_array_summary *summary, cv_arena *arena, cv_error *err)
{
    summary->format = array->format;
    summary->shape = array->shape;
    summary->is_complex = array->is_complex;
    summary->is_text = array->is_text;
    summary->is_recording = array->traits.is_recording;
    summary->text_count = array->texts.count;
    summary->has_annotations = array->annotation_count > 0;
    summary->least = INFINITY;
    summary->most = -INFINITY;
    summary->is_whole = !array->is_complex;
    if (summary->is_complex || summary->is_text)
        return true;

    summary->numbers = cv_arena_alloc(arena, CV_MOST_GUESSED_CLASSES + 1, sizeof(float), err);
    return summary->numbers != NULL;
}

/* Of the array, or of each of its `count` columns. */
static bool summarise(cv_array *array, cv_array_summary *summaries, int count, cv_arena *arena, cv_error *err)
{
    for (int i = 0; i < count; i++) {
        if (!begin_summary(array, &summaries[i], arena, err))
            return false;
        if (count > 1)
            summaries[i].shape.ndim = 1;
    }
    return note_values(array, MOST_VALUES_SEEN, summaries, count, err);
}

bool cv_summary_extend(cv_array_summary *summary, cv_paths files, cv_request request, cv_error *err)
{
    request.access = CV_READ_IN_ORDER;

    for (size_t i = 0; summary->numbers && i < files.count; i++) {
        cv_array *array = cv_array_open(files.paths[i], &request, err);
        bool is_read = array && note_values(array, INT64_MAX, summary, 1, err);
        cv_array_close(array);
        if (!is_read)
            return false;
    }
    return true;
}

static void print_texts(const cv_names *texts, FILE *out)
{
    cv_spelling list = {.word = ""};
    for (int i = 0; i < texts->count; i++)
        cv_spelling_offer(&list, texts->items[i]);
    fprintf(out, "%d different: %.100s", texts->count, list.choices);
}

static void print_line(const cv_summaries *list, const cv_array *array, const cv_array_summary *summary)
{
    FILE *out = list->listing;
    const char *title = summary->key ? summary->key : summary->format;
    fprintf(out, "%-*s  %-20s %-16s ", list->key_width, title, cv_shape_text(summary->shape).text, array->element);

    int64_t numbers = array->is_text ? 0 : cv_shape_count(summary->shape);
    if (numbers > 0)
        fprintf(out, "%s %g to %g", array->is_complex ? "moduli" : "from", summary->least, summary->most);
    if (summary->not_finite > 0)
        fprintf(out, ", and %" PRId64 " NaN or infinite", summary->not_finite);
    if (numbers > MOST_VALUES_SEEN)
        fprintf(out, ", in its first %d values", MOST_VALUES_SEEN);

    if (array->annotation_count > 0)
        fprintf(out, "; %" PRId64 " labelled annotations, ", array->annotation_count);
    if (array->texts.count > 0)
        print_texts(&array->texts, out);
    fputc('\n', out);
}

/* The reason is printed without the path that it may start with. */
static void print_unreadable(const cv_summaries *list, const cv_array_summary *summary, const char *reason)
{
    size_t path_length = strlen(summary->path);
    if (strncmp(reason, summary->path, path_length) == 0)
        reason += path_length + strlen(": ");
    fprintf(list->listing, "%-*s  cannot be read: %s\n", list->key_width, summary->key, reason);
}

/* Sets `is_read`, or else the error. Closes the array. */
static bool look_at(const cv_summaries *list, cv_array *array, cv_array_summary *summaries, int count, cv_error *err)
{
    bool is_read = summarise(array, summaries, count, list->arena, err);
    for (int i = 0; is_read && i < count; i++) {
        summaries[i].is_read = true;
        if (list->listing)
            print_line(list, array, &summaries[i]);
    }

    if (list->listing && *array->traits.warning)
        cv_log("warning: %s: %s", array->path, array->traits.warning);
    cv_array_close(array);
    return is_read;
}

static bool look_at_one(const cv_summaries *list, cv_request request, cv_array_summary *summary, bool is_among_others,
                        cv_error *err)
{
    request.key = summary->key;
    cv_array *array = cv_array_open(summary->path, &request, err);
    if (array && look_at(list, array, summary, 1, err))
        return true;

    if (list->listing && is_among_others)
        print_unreadable(list, summary, err->message);
    return false;
}

/* NULL unless all of them are real numbers. */
static cv_array *open_together(const cv_summaries *list, cv_request request, const cv_array_summary *columns, int count)
{
    cv_error ignored;
    cv_yaml *keys = cv_yaml_create(list->arena, CV_LIST, NULL, &ignored);
    for (int i = 0; keys && i < count; i++)
        if (!cv_yaml_append(list->arena, keys, NULL, cv_yaml_scalar(list->arena, columns[i].key, NULL, &ignored),
                            &ignored))
            return NULL;

    request.columns = keys;
    cv_array *array = keys ? cv_array_open(columns->path, &request, &ignored) : NULL;
    if (array && array->is_complex) {
        cv_array_close(array);
        return NULL;
    }
    return array;
}

/* Each opening of a CSV file goes through all of it. So its columns are opened together, and where that fails,
 * each half is tried. True if any of them is read. */
static bool look_at_columns(const cv_summaries *list, cv_request request, cv_array_summary *columns, int count,
                            cv_error *err)
{
    cv_array *together = count > 1 ? open_together(list, request, columns, count) : NULL;
    if (together && look_at(list, together, columns, count, err))
        return true;

    if (count == 1)
        return look_at_one(list, request, columns, true, err);

    int half = count / 2;
    bool is_any_read = look_at_columns(list, request, columns, half, err);
    return look_at_columns(list, request, columns + half, count - half, err) || is_any_read;
}

cv_array_summary *cv_summaries_append(cv_summaries *list, cv_error *err)
{
    cv_array_summary *arrays = cv_arena_grow(list->arena, list->arrays, list->count, sizeof *arrays, err);
    if (!arrays)
        return NULL;

    list->arrays = arrays;
    return &arrays[list->count++];
}

static bool add_array(cv_summaries *list, const char *path, const char *key, cv_error *err)
{
    cv_array_summary *added = cv_summaries_append(list, err);
    if (added)
        *added = (cv_array_summary){.path = path, .key = key};
    return added != NULL;
}

static bool add_named_arrays(cv_summaries *list, const char *path, const cv_names *keys, cv_error *err)
{
    for (int i = 0; i < keys->count; i++) {
        const char *key = cv_arena_format(list->arena, err, "%s", keys->items[i]);
        if (!key)
            return false;
        if (!add_array(list, path, key, err))
            return false;
        list->key_width = (int)cv_max(list->key_width, cv_min(strlen(key), WIDEST_KEYS));
    }
    return true;
}

/* Adds the array that the request names, or else all that the file has. None has been looked at yet. */
static bool add_arrays(cv_summaries *list, const char *path, const cv_request *request, cv_error *err)
{
    list->key_width = NARROWEST_KEYS;
    if (cv_request_names_an_array(request))
        return add_array(list, path, request->key, err);

    bool ok = false;
    cv_names keys = {0};
    if (!cv_array_list(path, request, &keys, err))
        goto done;

    if (keys.count == 0)
        ok = add_array(list, path, NULL, err);
    else
        ok = add_named_arrays(list, path, &keys, err);

done:
    cv_names_free(&keys);
    return ok;
}

bool cv_summaries_look_at(cv_summaries *list, const char *path, cv_request request, cv_error *err)
{
    request.access = CV_READ_PREVIEW;
    int first = list->count;
    if (!add_arrays(list, path, &request, err))
        return false;

    int count = list->count - first;
    const cv_format_def *format = count > 1 ? cv_array_format(path, &request, err) : NULL;
    if (format && cv_equal(format->name, "CSV"))
        return look_at_columns(list, request, list->arrays + first, count, err);

    bool is_any_read = false;
    for (int i = first; i < list->count; i++)
        is_any_read |= look_at_one(list, request, &list->arrays[i], count > 1, err);
    return is_any_read;
}
