/* Listing a file's arrays, a line for each. */
#include "data/describe.h"

#include "base/common.h"
#include "base/names.h"
#include "base/spelling.h"
#include "data/source/options.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MOST_VALUES_SEEN = 1 << 22 };

/* Of the first column, which holds the keys. */
enum { NARROWEST_KEYS = 4, WIDEST_KEYS = 60 };

typedef struct {
    FILE *out; /* may be NULL */
    int key_width;
    cv_array_summary *arrays;
    int count;
    cv_arena arena;
} array_list;

static void note_value(cv_array_summary *summary, float value)
{
    if (!isfinite(value))
        summary->not_finite++;
    if (value != floorf(value))
        summary->is_whole = false;
    summary->least = fminf(summary->least, value);
    summary->most = fmaxf(summary->most, value);
}

static bool summarise(cv_array *array, cv_array_summary *summary, cv_error *err)
{
    summary->format = array->format;
    summary->shape = array->shape;
    summary->is_complex = array->is_complex;
    summary->is_text = array->is_text;
    summary->text_count = array->texts.count;
    summary->has_annotations = array->annotation_count > 0;
    summary->least = INFINITY;
    summary->most = -INFINITY;
    summary->is_whole = !array->is_complex;

    enum { PIECE = 4096 };
    float values[2 * PIECE];
    int64_t total = cv_min(cv_shape_count(array->shape), MOST_VALUES_SEEN);
    for (int64_t first = 0; first < total; first += PIECE) {
        int64_t count = cv_min(PIECE, total - first);
        if (!cv_array_read(array, first, count, values, err))
            return false;

        for (int64_t i = 0; i < count; i++) {
            if (array->is_complex)
                note_value(summary, hypotf(values[2 * i], values[2 * i + 1]));
            else
                note_value(summary, values[i]);
        }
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

static void print_line(const array_list *list, const cv_array *array, const cv_array_summary *summary)
{
    FILE *out = list->out;
    const char *title = summary->key ? summary->key : summary->format;
    fprintf(out, "%-*s  %-20s %-16s ", list->key_width, title, cv_shape_text(array->shape).text, array->element);

    int64_t numbers = array->is_text ? 0 : cv_shape_count(array->shape);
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
static void print_unreadable(const array_list *list, const cv_array_summary *summary, const char *reason)
{
    size_t path_length = strlen(summary->path);
    if (strncmp(reason, summary->path, path_length) == 0)
        reason += path_length + strlen(": ");
    fprintf(list->out, "%-*s  cannot be read: %s\n", list->key_width, summary->key, reason);
}

/* Sets `is_read`, or else the error. */
static void look_at(const array_list *list, cv_request request, cv_array_summary *summary, cv_error *err)
{
    request.key = summary->key;
    cv_array *array = cv_array_open(summary->path, &request, err);
    if (!array)
        return;

    summary->is_read = summarise(array, summary, err);
    if (summary->is_read && list->out)
        print_line(list, array, summary);
    cv_array_close(array);
}

static bool add_array(array_list *list, const char *path, const char *key, cv_error *err)
{
    cv_array_summary *arrays = cv_arena_grow(&list->arena, list->arrays, list->count, sizeof *arrays, err);
    if (!arrays)
        return false;

    arrays[list->count++] = (cv_array_summary){.path = path, .key = key};
    list->arrays = arrays;
    return true;
}

static bool add_named_arrays(array_list *list, const char *path, const cv_names *keys, cv_error *err)
{
    for (int i = 0; i < keys->count; i++) {
        const char *key = cv_arena_format(&list->arena, err, "%s", keys->items[i]);
        if (!key)
            return false;
        if (!add_array(list, path, key, err))
            return false;
        list->key_width = (int)cv_max(list->key_width, cv_min(strlen(key), WIDEST_KEYS));
    }
    return true;
}

/* Adds the array that the request names, or else all that the file has. None has been looked at yet. */
static bool add_arrays(array_list *list, const char *path, const cv_request *request, cv_error *err)
{
    list->key_width = NARROWEST_KEYS;
    if (request->key)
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

/* Fails, with the last array's error, only if none of the file's arrays can be read. */
static bool look_through(array_list *list, const char *path, cv_request request, cv_error *err)
{
    request.access = CV_READ_PREVIEW;
    int first = list->count;
    if (!add_arrays(list, path, &request, err))
        return false;

    bool has_several = list->count - first > 1;
    bool is_any_read = false;
    for (int i = first; i < list->count; i++) {
        cv_array_summary *summary = &list->arrays[i];
        look_at(list, request, summary, err);
        if (summary->is_read)
            is_any_read = true;
        else if (list->out && has_several)
            print_unreadable(list, summary, err->message);
    }
    return is_any_read;
}

bool cv_source_describe(const cv_yaml *source, const char *labels, FILE *out, cv_suggestion *suggestion, cv_error *err)
{
    bool ok = false;
    *suggestion = (cv_suggestion){0};
    array_list list = {.out = out};

    cv_source_options options = cv_source_options_of(source);
    const char *path = cv_yaml_item(options.files, 0)->path;
    if (!look_through(&list, path, options.cut.request, err))
        goto done;
    if (labels && !look_through(&list, labels, (cv_request){0}, err))
        goto done;

    *suggestion = cv_suggest_split(source, list.arrays, list.count);
    ok = true;

done:
    cv_arena_free(&list.arena);
    return ok;
}
