/* Listing a file's arrays. */
#include "data/guess.h"

#include <math.h>

enum { MOST_LOOKED_AT = 1 << 22 };

static bool measure(cv_array *array, cv_finding *f, int64_t *bad, cv_error *err)
{
    enum { STEP = 4096 };
    float values[2 * STEP];
    for (int64_t at = 0, total = cv_min(cv_shape_count(array->shape), MOST_LOOKED_AT); at < total; at += STEP) {
        if (!cv_array_read(array, at, cv_min(STEP, total - at), values, err))
            return false;
        for (int64_t i = 0; i < cv_min(STEP, total - at); i++) {
            float value = array->is_complex ? hypotf(values[2 * i], values[2 * i + 1]) : values[i];
            *bad += !isfinite(value);
            f->least = fminf(f->least, value);
            f->most = fmaxf(f->most, value);
            f->is_whole = f->is_whole && value == floorf(value);
        }
    }
    return true;
}

static void print_contents(const cv_array *array, const cv_finding *f, int64_t bad, FILE *out)
{
    int64_t total = cv_shape_count(array->shape);
    fprintf(out, "%-20s %-16s ", cv_shape_text(array->shape).text, array->element);
    if (total && !array->is_text)
        fprintf(out, "%s %g to %g", array->is_complex ? "moduli" : "from", f->least, f->most);
    if (bad)
        fprintf(out, ", and %" PRId64 " NaN or infinite", bad);
    if (total > MOST_LOOKED_AT && !array->is_text)
        fprintf(out, ", in its first %d values", MOST_LOOKED_AT);
    if (array->annotation_count)
        fprintf(out, "; %" PRId64 " labelled annotations, ", array->annotation_count);
    cv_spelling texts = {.word = ""};
    for (int i = 0; i < array->texts.count; i++)
        cv_spelling_offer(&texts, array->texts.items[i]);
    if (array->texts.count)
        fprintf(out, "%d different: %.100s", array->texts.count, texts.choices);
    fputc('\n', out);
}

static bool look_at(const char *path, cv_request request, cv_finding *f, int width, FILE *out, cv_error *err)
{
    int64_t bad = 0;
    cv_array *array = cv_array_open(path, &request, err);
    if (array)
        *f = (cv_finding){path,
                          request.key,
                          array->format,
                          array->shape,
                          false,
                          array->is_complex,
                          array->is_text,
                          !array->is_complex,
                          array->annotation_count > 0,
                          array->texts.count,
                          INFINITY,
                          -INFINITY};
    f->is_read = array && measure(array, f, &bad, err);
    if (out && f->is_read) {
        fprintf(out, "%-*s  ", width, request.key ? request.key : f->format);
        print_contents(array, f, bad, out);
    }
    cv_array_close(array);
    return f->is_read;
}

typedef struct {
    cv_finding *all;
    int count;
    cv_arena arena;
} findings;

/* False if none of the file's arrays can be read. */
static bool look_through(findings *found, const char *path, cv_request request, FILE *out, cv_error *err)
{
    cv_names keys = {0};
    request.access = CV_READ_BRIEFLY;
    bool ok = request.key || cv_array_list(path, &request, &keys, err);
    int count = (int)cv_max(keys.count, 1), width = 4, readable = 0;
    for (int i = 0; i < keys.count; i++)
        width = (int)cv_max(width, cv_min(strlen(keys.items[i]), 60));
    for (int i = 0; ok && i < count; i++) {
        if (keys.count)
            request.key = cv_arena_format(&found->arena, err, "%s", keys.items[i]);
        cv_finding *all = cv_arena_grow(&found->arena, found->all, found->count, sizeof *all, err);
        ok = all != NULL;
        if (!ok)
            break;
        found->all = all;
        all[found->count] = (cv_finding){path, request.key};
        if (look_at(path, request, &all[found->count++], width, out, err)) {
            readable++;
        } else if (out && count > 1) {
            fprintf(out, "%-*s  cannot be read: %s\n", width, request.key,
                    err->message + (strstr(err->message, path) == err->message ? strlen(path) + 2 : 0));
        }
    }
    cv_names_free(&keys);
    return ok && readable > 0;
}

bool cv_source_describe(const cv_yaml *source, const char *labels, FILE *out, cv_suggestion *suggestion, cv_error *err)
{
    findings found = {0};
    *suggestion = (cv_suggestion){0};
    bool ok = look_through(&found, cv_yaml_item(cv_yaml_get(source, "files"), 0)->path, cv_cut_of(source).request, out,
                           err) &&
              (!labels || look_through(&found, labels, (cv_request){0}, out, err));
    size_t size = 0;
    FILE *text = ok ? open_memstream(&suggestion->split, &size) : NULL;
    if (text) {
        cv_split_guess(source, found.all, found.count, suggestion, text);
        fclose(text);
    }
    if (!size) {
        free(suggestion->split);
        suggestion->split = NULL;
    }
    cv_arena_free(&found.arena);
    return ok;
}
